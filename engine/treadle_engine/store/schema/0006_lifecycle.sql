CREATE TABLE races (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    text TEXT NOT NULL,
    winner TEXT REFERENCES threads (id) ON DELETE SET NULL,
    started_at REAL NOT NULL
);
CREATE INDEX races_by_winner ON races (winner);

CREATE INDEX threads_by_race ON threads (race) WHERE race IS NOT NULL;
CREATE INDEX threads_by_archive ON threads (archive) WHERE archive IS NOT NULL;
CREATE INDEX deleted_threads ON threads (environment) WHERE deleted_at IS NOT NULL;
CREATE INDEX rules_by_thread ON rules (thread);
