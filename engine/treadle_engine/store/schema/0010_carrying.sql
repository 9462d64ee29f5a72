-- An outside carrier's hold on an attempt.
CREATE TABLE leases (
    id TEXT PRIMARY KEY REFERENCES attempts (id) ON DELETE CASCADE,
    -- Both are null until the attempt is claimed.
    holder TEXT,
    incarnation INTEGER,
    -- In awake time.
    expires REAL NOT NULL,
    position TEXT NOT NULL DEFAULT ''
);
