-- The exact text of a project's .treadle.toml that the user lets Treadle run.
CREATE TABLE trust (
    id TEXT PRIMARY KEY REFERENCES projects (id) ON DELETE CASCADE,
    text TEXT NOT NULL,
    on_demand INTEGER NOT NULL
);

CREATE INDEX jobs_by_environment ON jobs (environment, kind);
