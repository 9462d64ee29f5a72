-- Times are seconds since the epoch. An `ordinal` orders rows by creation and pages them.

CREATE TABLE meta (
    id TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE requests (
    actor TEXT NOT NULL,
    key TEXT NOT NULL,
    digest TEXT NOT NULL,
    reply TEXT NOT NULL,
    PRIMARY KEY (actor, key)
);

-- One row for each subject, so the feed grows with the subjects and not with their changes.
CREATE TABLE feed (
    cursor INTEGER PRIMARY KEY AUTOINCREMENT,
    topic TEXT NOT NULL,
    id TEXT NOT NULL,
    UNIQUE (topic, id) ON CONFLICT REPLACE
);

CREATE TABLE blobs (
    id TEXT PRIMARY KEY ON CONFLICT IGNORE,
    size INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE projects (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    instructions TEXT NOT NULL DEFAULT ''
);

-- An unmanaged environment is a source of its project.
CREATE TABLE environments (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL REFERENCES projects (id),
    host TEXT NOT NULL,
    path TEXT NOT NULL,
    managed INTEGER NOT NULL DEFAULT 0,
    UNIQUE (host, path)
);
CREATE INDEX environments_by_project ON environments (project);

CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    added INTEGER NOT NULL,
    enabled INTEGER NOT NULL,
    launch TEXT NOT NULL,
    stamp TEXT NOT NULL,
    probe TEXT NOT NULL,
    accepted TEXT NOT NULL
);

CREATE TABLE threads (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL REFERENCES projects (id),
    environment TEXT NOT NULL REFERENCES environments (id),
    parent TEXT REFERENCES threads (id),
    created_by TEXT NOT NULL,
    title TEXT,
    pinned INTEGER NOT NULL DEFAULT 0,
    agent TEXT NOT NULL,
    model TEXT,
    authority TEXT NOT NULL,
    options TEXT NOT NULL DEFAULT '{}',
    revision INTEGER NOT NULL DEFAULT 1,
    epoch INTEGER NOT NULL DEFAULT 0,
    narrative_cursor INTEGER NOT NULL DEFAULT 0,
    runs INTEGER NOT NULL DEFAULT 0,
    last_run TEXT,
    added INTEGER NOT NULL DEFAULT 0,
    removed INTEGER NOT NULL DEFAULT 0,
    usage TEXT,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL,
    archived_at REAL
);
CREATE INDEX threads_by_project ON threads (project);

-- What a thread has of its agent's own session.
CREATE TABLE sessions (
    id TEXT PRIMARY KEY REFERENCES threads (id),
    session TEXT,
    had_turn INTEGER NOT NULL DEFAULT 0,
    obstacle TEXT,
    recap TEXT NOT NULL DEFAULT '',
    instructions_digest TEXT,
    options TEXT,
    commands TEXT
);

CREATE TABLE drafts (
    id TEXT PRIMARY KEY ON CONFLICT REPLACE REFERENCES threads (id),
    send_key TEXT NOT NULL,
    text TEXT NOT NULL
);

-- The envelope is the truth. The other columns only mirror it.
CREATE TABLE records (
    thread TEXT NOT NULL REFERENCES threads (id),
    number INTEGER NOT NULL,
    family TEXT NOT NULL,
    type TEXT NOT NULL,
    run TEXT,
    envelope TEXT NOT NULL,
    PRIMARY KEY (thread, number)
);
CREATE UNIQUE INDEX one_receipt_a_run ON records (run) WHERE family = 'receipt';
CREATE TRIGGER records_never_change BEFORE UPDATE ON records
BEGIN
    SELECT RAISE(ABORT, 'records never change');
END;

CREATE TABLE runs (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    thread TEXT NOT NULL REFERENCES threads (id),
    status TEXT NOT NULL,
    delivery TEXT NOT NULL,
    follows TEXT REFERENCES runs (id),
    number INTEGER,
    attempt TEXT,
    start_record INTEGER,
    receipt_record INTEGER,
    admitted_at REAL NOT NULL
);
CREATE INDEX runs_by_thread ON runs (thread);
CREATE INDEX runs_by_status ON runs (status, thread);
CREATE UNIQUE INDEX one_started_run_a_thread ON runs (thread)
    WHERE status IN ('starting', 'running', 'waiting', 'stopping');

CREATE TABLE attempts (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs (id),
    thread TEXT NOT NULL REFERENCES threads (id),
    carrier TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    checkpoint INTEGER NOT NULL,
    checkpoint_revision INTEGER NOT NULL DEFAULT 0,
    turn TEXT,
    snapshot TEXT,
    -- Set as soon as the turn is over, while its evidence is still to be taken.
    ending TEXT
);

CREATE TABLE deliveries (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    thread TEXT NOT NULL REFERENCES threads (id),
    message_record INTEGER NOT NULL,
    sender TEXT NOT NULL,
    recipient TEXT NOT NULL,
    run TEXT,
    place INTEGER NOT NULL,
    state TEXT NOT NULL,
    hold TEXT,
    blockers TEXT,
    claim_incarnation INTEGER,
    -- In awake time, which means something only within that incarnation.
    claim_expires REAL
);
CREATE INDEX deliveries_by_state ON deliveries (state, recipient, place);
CREATE INDEX deliveries_by_run ON deliveries (run);

CREATE TABLE actions (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    thread TEXT NOT NULL REFERENCES threads (id),
    run TEXT REFERENCES runs (id),
    attempt TEXT REFERENCES attempts (id),
    request TEXT,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    decision TEXT
);
CREATE INDEX actions_by_status ON actions (status, thread);
CREATE INDEX actions_by_run ON actions (run);

CREATE TABLE rules (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL REFERENCES projects (id),
    thread TEXT REFERENCES threads (id),
    command TEXT NOT NULL,
    created_at REAL NOT NULL
);

-- The narrative, folded from records alone.
CREATE TABLE items (
    thread TEXT NOT NULL REFERENCES threads (id),
    id TEXT NOT NULL,
    position INTEGER NOT NULL,
    version INTEGER NOT NULL,
    kind TEXT NOT NULL,
    run TEXT,
    at REAL NOT NULL,
    text_length INTEGER NOT NULL,
    fields TEXT NOT NULL,
    PRIMARY KEY (thread, id)
);
CREATE UNIQUE INDEX items_by_position ON items (thread, position);
CREATE INDEX items_by_version ON items (thread, version);
CREATE INDEX items_by_run ON items (run, kind, position);

-- An item's text, in chunks, so that streaming rewrites only the last of them.
CREATE TABLE item_chunks (
    thread TEXT NOT NULL,
    item TEXT NOT NULL,
    number INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (thread, item, number),
    FOREIGN KEY (thread, item) REFERENCES items (thread, id) ON DELETE CASCADE
);
