-- The exact text of a source's .treadle.toml that the user lets Treadle run.
CREATE TABLE trust (
    id TEXT PRIMARY KEY REFERENCES environments (id) ON DELETE CASCADE,
    text TEXT NOT NULL,
    on_demand INTEGER NOT NULL
);

CREATE INDEX jobs_by_environment ON jobs (environment, kind);
