-- Times are seconds since the epoch. An `ordinal` orders rows by creation and pages them.

CREATE TABLE meta (
    id TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE requests (
    actor TEXT NOT NULL,
    key TEXT NOT NULL,
    digest TEXT NOT NULL,
    -- Emptied when the thread that it tells of is deleted.
    reply TEXT NOT NULL,
    thread TEXT,
    PRIMARY KEY (actor, key)
);
CREATE INDEX requests_by_thread ON requests (thread);

-- One row for each subject, so the feed grows with the subjects and not with their changes.
CREATE TABLE feed (
    cursor INTEGER PRIMARY KEY AUTOINCREMENT,
    topic TEXT NOT NULL,
    id TEXT NOT NULL,
    UNIQUE (topic, id) ON CONFLICT REPLACE
);

-- One row for each holder of a blob: a thread or an attachment. The holder '' has let go of it.
CREATE TABLE blobs (
    id TEXT NOT NULL,
    holder TEXT NOT NULL,
    size INTEGER NOT NULL,
    PRIMARY KEY (id, holder) ON CONFLICT IGNORE
) WITHOUT ROWID;
CREATE INDEX blobs_by_holder ON blobs (holder);

CREATE TABLE projects (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    instructions TEXT NOT NULL DEFAULT '',
    deleted_at REAL
);

-- An unmanaged environment is a source of its project.
CREATE TABLE environments (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL REFERENCES projects (id),
    host TEXT NOT NULL,
    path TEXT NOT NULL,
    managed INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL DEFAULT 'ready',
    branch TEXT,
    base TEXT,
    UNIQUE (host, path)
);
CREATE INDEX environments_by_project ON environments (project);

CREATE TABLE agents (
    host TEXT NOT NULL,
    name TEXT NOT NULL,
    added INTEGER NOT NULL,
    enabled INTEGER NOT NULL,
    launch TEXT NOT NULL,
    path TEXT NOT NULL,
    stamp TEXT NOT NULL,
    probe TEXT NOT NULL,
    accepted TEXT NOT NULL,
    PRIMARY KEY (host, name)
);

-- A key is never here: the keyring holds it under the route's id.
CREATE TABLE routes (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    apis TEXT NOT NULL,
    models TEXT NOT NULL,
    key_source TEXT NOT NULL,
    key_variable TEXT
);

CREATE TABLE threads (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL REFERENCES projects (id),
    environment TEXT NOT NULL REFERENCES environments (id),
    parent TEXT REFERENCES threads (id) ON DELETE SET NULL,
    created_by TEXT NOT NULL,
    title TEXT,
    pinned INTEGER NOT NULL DEFAULT 0,
    agent TEXT NOT NULL,
    model TEXT,
    route TEXT,
    authority TEXT NOT NULL,
    options TEXT NOT NULL DEFAULT '{}',
    revision INTEGER NOT NULL DEFAULT 1,
    epoch INTEGER NOT NULL DEFAULT 0,
    narrative_cursor INTEGER NOT NULL DEFAULT 0,
    search_cursor INTEGER NOT NULL DEFAULT 0,
    -- Positions of items: the last that the user saw, and the last that is worth a look.
    seen_position INTEGER NOT NULL DEFAULT 0,
    news_position INTEGER NOT NULL DEFAULT 0,
    runs INTEGER NOT NULL DEFAULT 0,
    last_run TEXT,
    added INTEGER NOT NULL DEFAULT 0,
    removed INTEGER NOT NULL DEFAULT 0,
    usage TEXT,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL,
    archived_at REAL,
    -- The same for all threads that one archive took.
    archive TEXT,
    deleted_at REAL,
    race TEXT,
    -- No foreign keys: a fork outlives its source, and the sweep removes an owner last.
    owner TEXT,
    source TEXT,
    side_chat INTEGER NOT NULL DEFAULT 0,
    manager INTEGER NOT NULL DEFAULT 0,
    -- The locator of the foreign thread that it stands in for.
    stands_for TEXT,
    -- The client that carries its runs, in place of an agent that Treadle starts.
    carried_by TEXT,
    collides INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX threads_by_environment ON threads (environment);
CREATE INDEX threads_by_owner ON threads (owner);
CREATE INDEX threads_by_parent ON threads (parent);
CREATE INDEX threads_by_project ON threads (project);

-- What a thread has of its agent's own session.
CREATE TABLE sessions (
    id TEXT PRIMARY KEY REFERENCES threads (id) ON DELETE CASCADE,
    session TEXT,
    had_turn INTEGER NOT NULL DEFAULT 0,
    obstacle TEXT,
    recap TEXT NOT NULL DEFAULT '',
    instructions_digest TEXT,
    options TEXT,
    commands TEXT
);

CREATE TABLE drafts (
    id TEXT PRIMARY KEY ON CONFLICT REPLACE REFERENCES threads (id) ON DELETE CASCADE,
    send_key TEXT NOT NULL,
    text TEXT NOT NULL
);

CREATE TABLE attachments (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    use TEXT NOT NULL,
    state TEXT NOT NULL,
    problem TEXT,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    kind TEXT NOT NULL,
    media_type TEXT NOT NULL,
    size INTEGER NOT NULL,
    left_out TEXT NOT NULL DEFAULT '[]',
    blob TEXT,
    -- An image as a model can take it.
    picture TEXT,
    picture_type TEXT,
    added_at REAL NOT NULL
);
CREATE INDEX attachments_by_thread ON attachments (thread, use);

-- The envelope is the truth. The other columns only mirror it.
CREATE TABLE records (
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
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
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    status TEXT NOT NULL,
    delivery TEXT NOT NULL,
    follows TEXT,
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
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    carrier TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    checkpoint INTEGER NOT NULL,
    checkpoint_revision INTEGER NOT NULL DEFAULT 0,
    turn TEXT,
    snapshot TEXT,
    -- Set as soon as the turn is over, while its evidence is still to be taken.
    ending TEXT
);

CREATE INDEX attempts_by_thread ON attempts (thread);
CREATE INDEX attempts_by_run ON attempts (run);

CREATE TABLE deliveries (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    -- NULL only for one to another node, which needs no thread here.
    thread TEXT REFERENCES threads (id) ON DELETE CASCADE,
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
CREATE INDEX deliveries_by_thread ON deliveries (thread);
CREATE INDEX deliveries_by_run ON deliveries (run);

CREATE TABLE actions (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    run TEXT REFERENCES runs (id) ON DELETE CASCADE,
    attempt TEXT REFERENCES attempts (id) ON DELETE CASCADE,
    request TEXT,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    decision TEXT
);
CREATE INDEX actions_by_status ON actions (status, thread);
CREATE INDEX actions_by_run ON actions (run);
CREATE INDEX actions_by_thread ON actions (thread);
CREATE INDEX actions_by_attempt ON actions (attempt);

CREATE TABLE jobs (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    environment TEXT NOT NULL,
    run TEXT,
    parent TEXT,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    -- The job as clients see it, what it needs to go on after a crash, and the end of its output.
    shown TEXT NOT NULL,
    intent TEXT,
    output TEXT NOT NULL DEFAULT '',
    output_length INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX jobs_by_thread ON jobs (thread);
CREATE INDEX jobs_by_status ON jobs (status, environment);
CREATE INDEX jobs_by_run ON jobs (run);

CREATE TABLE rules (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL REFERENCES projects (id),
    thread TEXT REFERENCES threads (id) ON DELETE CASCADE,
    command TEXT NOT NULL,
    created_at REAL NOT NULL
);

-- The user's notices, until they are read or their cause is gone.
CREATE TABLE notices (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE ON CONFLICT IGNORE,
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    item TEXT,
    position INTEGER NOT NULL,
    text TEXT NOT NULL,
    at REAL NOT NULL,
    announced INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX notices_by_thread ON notices (thread);

-- The narrative, folded from records alone.
CREATE TABLE items (
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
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

-- What can be searched: an item, or with the item '' a thread's title. The rowids are shared.
CREATE TABLE search_entries (
    ordinal INTEGER PRIMARY KEY,
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    item TEXT NOT NULL,
    UNIQUE (thread, item)
);
CREATE VIRTUAL TABLE search_text USING fts5 (text, tokenize = 'unicode61 remove_diacritics 2');
CREATE TRIGGER search_text_goes_too AFTER DELETE ON search_entries
BEGIN
    DELETE FROM search_text WHERE rowid = old.ordinal;
END;
