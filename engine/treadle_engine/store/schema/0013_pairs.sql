-- Projects whose threads may list, read and address each other. A pair is stored once.
CREATE TABLE pairs (
    ordinal INTEGER PRIMARY KEY,
    first TEXT NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    second TEXT NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    allowed_at REAL NOT NULL,
    UNIQUE (first, second),
    CHECK (first < second)
);
CREATE INDEX pairs_by_second ON pairs (second);

-- A deleted project's row stays until its files are gone, and its pairs must not.
CREATE TRIGGER pairs_go_with_a_project AFTER UPDATE OF deleted_at ON projects
WHEN new.deleted_at IS NOT NULL
BEGIN
    DELETE FROM pairs WHERE new.id IN (first, second);
END;

-- So that reading a conversation steps over no tool calls.
CREATE INDEX messages_by_position ON items (thread, position) WHERE kind = 'message';
