-- What a managed environment has beyond any other.
CREATE TABLE worktrees (
    id TEXT PRIMARY KEY REFERENCES environments (id) ON DELETE CASCADE,
    root TEXT NOT NULL,
    source TEXT NOT NULL,
    start TEXT,
    wanted INTEGER NOT NULL,
    folder TEXT NOT NULL DEFAULT 'none',
    setup TEXT NOT NULL DEFAULT 'due',
    job TEXT,
    closed INTEGER NOT NULL DEFAULT 0,
    saved_head TEXT,
    remove_at REAL,
    discard INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
