-- What a project's last trial merge found.
CREATE TABLE collisions (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    environment TEXT NOT NULL REFERENCES environments (id) ON DELETE CASCADE,
    -- Null when it is with the base.
    other TEXT REFERENCES environments (id) ON DELETE CASCADE,
    paths TEXT NOT NULL,
    conflicts TEXT NOT NULL
);
CREATE INDEX collisions_by_project ON collisions (project);
