-- The enrolled machines, by name. This machine has no row.
CREATE TABLE hosts (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    way TEXT NOT NULL,
    identity TEXT NOT NULL UNIQUE,
    version TEXT NOT NULL,
    revoked_at REAL
);
