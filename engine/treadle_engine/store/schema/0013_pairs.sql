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

-- So that reading a conversation steps over no tool calls.
CREATE INDEX messages_by_position ON items (thread, position) WHERE kind = 'message';
