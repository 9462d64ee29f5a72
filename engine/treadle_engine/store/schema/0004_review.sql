-- The snapshot up to which the user has reviewed a thread.
CREATE TABLE review_marks (
    id TEXT PRIMARY KEY REFERENCES threads (id) ON DELETE CASCADE,
    tree TEXT NOT NULL
) WITHOUT ROWID;

-- Line comments that are not sent yet.
CREATE TABLE comments (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    path TEXT NOT NULL,
    side TEXT NOT NULL,
    line INTEGER NOT NULL,
    quote TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX comments_by_thread ON comments (thread);
