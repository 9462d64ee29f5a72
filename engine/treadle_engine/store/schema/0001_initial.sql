-- Times are seconds since the epoch. An `ordinal` orders rows by creation and pages them.

-- ---- The store itself ----

CREATE TABLE meta (
    id TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO meta VALUES ('node', lower(hex(randomblob(8))));

-- The first reply to each request that had an idempotency key.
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

-- ---- Projects and agents ----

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
    -- By the user, and so not from the catalogue.
    added INTEGER NOT NULL,
    enabled INTEGER NOT NULL,
    launch TEXT NOT NULL,
    path TEXT NOT NULL,
    -- The program's stamp when it was last probed, that probe, and the one that the user accepted.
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

-- ---- Threads and their work ----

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
    -- That of its newest attempt. No older one may write.
    epoch INTEGER NOT NULL DEFAULT 0,
    -- Numbers of records: the last that is folded into items, and the last that is indexed.
    narrative_cursor INTEGER NOT NULL DEFAULT 0,
    search_cursor INTEGER NOT NULL DEFAULT 0,
    -- Positions of items: the last that the user saw, and the last that is worth a look.
    seen_position INTEGER NOT NULL DEFAULT 0,
    news_position INTEGER NOT NULL DEFAULT 0,
    runs INTEGER NOT NULL DEFAULT 0,
    last_run TEXT,
    -- Lines, over all its runs.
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
CREATE INDEX threads_by_race ON threads (race) WHERE race IS NOT NULL;
CREATE INDEX threads_by_archive ON threads (archive) WHERE archive IS NOT NULL;
CREATE INDEX deleted_threads ON threads (environment) WHERE deleted_at IS NOT NULL;
-- So an owner is always older than its dependents, and ownership has no cycle.
CREATE TRIGGER an_owner_never_changes BEFORE UPDATE OF owner ON threads
BEGIN
    SELECT RAISE(ABORT, 'an owner never changes');
END;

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
    -- The run that it repeats, continues or replaces.
    follows TEXT,
    -- NULL until it has started.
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
    -- The number of its carrier's last stored batch.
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
    -- One to another node needs no thread here.
    thread TEXT REFERENCES threads (id) ON DELETE CASCADE
        CHECK (thread IS NOT NULL OR kind = 'forward'),
    -- It is 0 where the text is in a relay or a parcel, and not in a record.
    message_record INTEGER NOT NULL,
    sender TEXT NOT NULL,
    -- An address for a post, and a thread's id for a run.
    recipient TEXT NOT NULL,
    run TEXT,
    place INTEGER NOT NULL,
    state TEXT NOT NULL,
    hold TEXT,
    blockers TEXT,
    claim_incarnation INTEGER,
    -- In awake time, which means something only within that incarnation.
    claim_expires REAL,
    post TEXT,
    claim TEXT,
    expires_at REAL,
    -- Its recipient has lost access, and can neither read nor answer it.
    withdrawn INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX deliveries_by_state ON deliveries (state, recipient, place);
CREATE INDEX deliveries_by_thread ON deliveries (thread);
CREATE INDEX deliveries_by_run ON deliveries (run);
CREATE INDEX deliveries_by_post ON deliveries (post) WHERE post IS NOT NULL;
CREATE INDEX deliveries_by_claim ON deliveries (claim) WHERE claim IS NOT NULL;
CREATE INDEX deliveries_by_recipient ON deliveries (recipient, state);
CREATE INDEX deliveries_by_expiry ON deliveries (state, expires_at) WHERE expires_at IS NOT NULL;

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
CREATE INDEX jobs_by_environment ON jobs (environment, kind);

CREATE TABLE rules (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL REFERENCES projects (id),
    thread TEXT REFERENCES threads (id) ON DELETE CASCADE,
    command TEXT NOT NULL,
    created_at REAL NOT NULL
);
CREATE INDEX rules_by_thread ON rules (thread);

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

-- ---- Projections ----

-- The narrative, folded from records alone.
CREATE TABLE items (
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    id TEXT NOT NULL,
    position INTEGER NOT NULL,
    -- The number of the last record that changed it.
    version INTEGER NOT NULL,
    kind TEXT NOT NULL,
    run TEXT,
    at REAL NOT NULL,
    text_length INTEGER NOT NULL,
    fields TEXT NOT NULL,
    -- The text that follows its chunks. For most items, that is all of it.
    tail TEXT NOT NULL,
    PRIMARY KEY (thread, id)
);
CREATE UNIQUE INDEX items_by_position ON items (thread, position);
CREATE INDEX items_by_version ON items (thread, version);
CREATE INDEX items_by_run ON items (run, position, kind);
-- So that reading a conversation steps over no tool calls.
CREATE INDEX messages_by_position ON items (thread, position) WHERE kind = 'message';

-- The start of a long text, in chunks of one length, so that streaming rewrites only its tail.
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
-- Hits come newest first and are never ranked, so no sizes are kept.
CREATE VIRTUAL TABLE search_text USING fts5 (
    text, tokenize = 'unicode61 remove_diacritics 2', columnsize = 0
);
CREATE TRIGGER search_text_goes_too AFTER DELETE ON search_entries
BEGIN
    DELETE FROM search_text WHERE rowid = old.ordinal;
END;

-- ---- Worktrees, checks, review and landing ----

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

-- The exact text of a source's .treadle.toml that the user lets Treadle run.
CREATE TABLE trust (
    id TEXT PRIMARY KEY REFERENCES environments (id) ON DELETE CASCADE,
    text TEXT NOT NULL,
    on_demand INTEGER NOT NULL
);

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

CREATE TABLE races (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    text TEXT NOT NULL,
    winner TEXT REFERENCES threads (id) ON DELETE SET NULL,
    started_at REAL NOT NULL
);
CREATE INDEX races_by_winner ON races (winner);

-- ---- Clients ----

-- A client's id is its address. A revoked one keeps its row, so that its name is never another's.
CREATE TABLE clients (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    secret_digest TEXT NOT NULL UNIQUE,
    created_at REAL NOT NULL,
    expires_at REAL,
    revoked_at REAL
);

-- The address is '' for a grant that is not for one.
CREATE TABLE grants (
    client TEXT NOT NULL REFERENCES clients (id),
    name TEXT NOT NULL,
    address TEXT NOT NULL,
    PRIMARY KEY (client, name, address) ON CONFLICT IGNORE
) WITHOUT ROWID;
CREATE INDEX grants_by_address ON grants (address);
CREATE TRIGGER grants_go_with_their_thread AFTER DELETE ON threads
BEGIN
    DELETE FROM grants WHERE address = 'thread:' || old.id;
END;

CREATE TABLE instances (
    id TEXT PRIMARY KEY,
    client TEXT NOT NULL REFERENCES clients (id),
    token_digest TEXT NOT NULL UNIQUE,
    label TEXT,
    opened_at REAL NOT NULL,
    expires_at REAL NOT NULL
);
CREATE INDEX instances_by_client ON instances (client);

-- The user owns every thread, and has no row.
CREATE TABLE members (
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    member TEXT NOT NULL,
    role TEXT NOT NULL,
    PRIMARY KEY (thread, member) ON CONFLICT REPLACE
) WITHOUT ROWID;
CREATE INDEX members_by_member ON members (member);
CREATE TRIGGER the_creator_owns AFTER INSERT ON threads WHEN new.created_by != 'user'
BEGIN
    INSERT INTO members VALUES (new.id, new.created_by, 'owner');
END;
-- A thread that is gone is no longer in its members' feeds, so this is how they hear of it.
CREATE TRIGGER a_lost_thread_is_news AFTER DELETE ON members
BEGIN
    DELETE FROM feed WHERE topic = 'clients' AND id = old.member;
    INSERT INTO feed (topic, id) VALUES ('clients', old.member);
END;

-- ---- Messages, inboxes and outside carriers ----

-- A message that starts no run. Its text is in its record.
CREATE TABLE posts (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    record INTEGER NOT NULL,
    purpose TEXT NOT NULL,
    sender TEXT NOT NULL,
    reply_to TEXT
);
CREATE INDEX posts_by_thread ON posts (thread);
CREATE INDEX posts_by_sender ON posts (sender);
CREATE INDEX posts_by_request ON posts (reply_to);

CREATE TABLE subscriptions (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    reader TEXT NOT NULL,
    name TEXT NOT NULL,
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    durable INTEGER NOT NULL,
    cursor INTEGER NOT NULL,
    incarnation INTEGER NOT NULL,
    -- The page that was handed out and is not confirmed yet.
    page TEXT,
    page_last INTEGER,
    UNIQUE (reader, name)
);
CREATE INDEX subscriptions_by_thread ON subscriptions (thread);

-- A claim's reply, kept under its key, may hold the messages of several threads.
CREATE TRIGGER claimed_text_goes_too AFTER UPDATE OF deleted_at ON threads
WHEN EXISTS (SELECT 1 FROM posts WHERE thread = new.id)
BEGIN
    UPDATE requests SET reply = ''
    WHERE thread IS NULL AND reply LIKE '{"claim":{%' AND instr(reply, new.id);
END;

-- A thread with no row here has the first epoch and no writers.
CREATE TABLE inboxes (
    id TEXT PRIMARY KEY ON CONFLICT REPLACE REFERENCES threads (id) ON DELETE CASCADE,
    epoch INTEGER NOT NULL,
    writers TEXT NOT NULL
);

-- The sender's slip for the delivery with this id. It holds nothing of the note's text, and a
-- client's or a node's outlives the thread for a while, so that they can learn the note's fate.
CREATE TABLE notes (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    inbox TEXT NOT NULL,
    sender TEXT NOT NULL,
    at REAL NOT NULL,
    offers INTEGER NOT NULL DEFAULT 0,
    -- Those of the latest offer.
    attempt TEXT,
    epoch INTEGER,
    piped INTEGER NOT NULL DEFAULT 0,
    reply TEXT,
    -- Set when the delivery goes with its thread.
    last_state TEXT,
    orphaned_at REAL
);
CREATE INDEX notes_by_inbox ON notes (inbox);
CREATE INDEX notes_by_sender ON notes (sender);
CREATE INDEX notes_by_attempt ON notes (attempt);
CREATE TRIGGER notes_come_with_deliveries AFTER INSERT ON deliveries WHEN new.kind = 'note'
BEGIN
    INSERT INTO notes (id, inbox, sender, at)
    SELECT new.id, new.thread, new.sender, json_extract(envelope, '$.at')
    FROM records WHERE thread = new.thread AND number = new.message_record;
END;
CREATE TRIGGER notes_outlive_deliveries BEFORE DELETE ON deliveries WHEN old.kind = 'note'
BEGIN
    DELETE FROM notes WHERE id = old.id AND sender NOT LIKE 'client:%' AND sender NOT LIKE 'node:%';
    UPDATE notes
    SET last_state = old.state, orphaned_at = strftime('%s', 'now')
    WHERE id = old.id;
END;

-- A watch belongs to the thread that gets its notice, and so outlives the one that it watches.
CREATE TABLE watches (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    watcher TEXT NOT NULL,
    watched TEXT NOT NULL,
    run TEXT NOT NULL,
    attempt_number INTEGER,
    outcome TEXT,
    notice TEXT
);
CREATE INDEX watches_by_thread ON watches (thread);
CREATE INDEX watches_by_watcher ON watches (watcher, outcome);
CREATE INDEX open_watches ON watches (watched) WHERE outcome IS NULL;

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

-- ---- Relay ----

-- A relayed message's envelope and receipt. It has no foreign keys, since a receipt outlives its
-- threads. Its text and titles go once no thread is left that holds them.
CREATE TABLE relays (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    source TEXT,
    -- A locator. A child has none while it is only proposed.
    target TEXT,
    target_thread TEXT,
    target_title TEXT NOT NULL,
    child INTEGER NOT NULL DEFAULT 0,
    actor TEXT NOT NULL,
    mode TEXT NOT NULL,
    intent TEXT NOT NULL,
    text TEXT NOT NULL,
    attachments TEXT NOT NULL DEFAULT '[]',
    content_digest TEXT NOT NULL,
    capability_revision TEXT,
    expected_revision INTEGER,
    after_run TEXT,
    closed_elsewhere INTEGER NOT NULL DEFAULT 0,
    -- The delivery that it follows: first any that holds it back, then the target's own.
    delivery TEXT,
    run TEXT,
    turn TEXT,
    status TEXT NOT NULL,
    code TEXT,
    reason TEXT,
    created_at REAL NOT NULL,
    expires_at REAL,
    admitted_at REAL,
    settled_at REAL,
    -- The post that took its answer back to the source.
    answer_note TEXT,
    -- The relay that was sent in its place.
    successor TEXT
);
CREATE INDEX relays_by_source ON relays (source);
CREATE INDEX relays_by_target ON relays (target_thread);
CREATE INDEX relays_by_run ON relays (run);
CREATE INDEX unsettled_relays ON relays (ordinal) WHERE settled_at IS NULL;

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

-- ---- Hosts and nodes ----

-- The enrolled machines, by name. This machine has no row.
CREATE TABLE hosts (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    way TEXT NOT NULL,
    identity TEXT NOT NULL UNIQUE,
    version TEXT NOT NULL,
    revoked_at REAL
);

-- A revoked node keeps its row, so that its identity stays refused.
CREATE TABLE nodes (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    identity TEXT NOT NULL UNIQUE,
    version TEXT NOT NULL,
    -- NULL for one that links to this engine.
    way TEXT,
    known_as TEXT,
    revoked_at REAL
);

CREATE TABLE node_grants (
    node TEXT NOT NULL REFERENCES nodes (id),
    name TEXT NOT NULL,
    address TEXT NOT NULL,
    PRIMARY KEY (node, name, address) ON CONFLICT IGNORE
) WITHOUT ROWID;
CREATE TRIGGER node_grants_go_with_their_thread AFTER DELETE ON threads
BEGIN
    DELETE FROM node_grants WHERE address = 'thread:' || old.id;
END;

-- What was last heard of an address on another node.
CREATE TABLE far_inboxes (
    id TEXT PRIMARY KEY ON CONFLICT REPLACE,
    node TEXT NOT NULL REFERENCES nodes (id),
    project TEXT NOT NULL,
    epoch INTEGER NOT NULL
);

-- What the delivery with this id carries to another node. Its state is the delivery's.
-- A note also has a slip in `notes`, whose inbox is `ID@NODE`.
CREATE TABLE parcels (
    ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE REFERENCES deliveries (id) ON DELETE CASCADE,
    node TEXT NOT NULL REFERENCES nodes (id),
    identity TEXT NOT NULL,
    at REAL NOT NULL,
    changed_at REAL NOT NULL,
    text TEXT NOT NULL,
    -- For a reply: the id that its note has on that node.
    answers TEXT,
    -- For a note: where it goes, and then what that node has said of it.
    address TEXT,
    project TEXT,
    epoch INTEGER,
    allow_secret INTEGER NOT NULL DEFAULT 0,
    fate TEXT,
    -- Why the delivery failed or was cancelled.
    problem TEXT
);
CREATE INDEX parcels_by_node ON parcels (node, fate);
CREATE INDEX parcels_by_request ON parcels (answers) WHERE answers IS NOT NULL;
CREATE TRIGGER a_queued_reply_outlives_its_thread AFTER UPDATE OF deleted_at ON threads
BEGIN
    UPDATE deliveries SET thread = NULL, post = NULL
    WHERE thread = new.id AND kind = 'forward' AND state IN ('pending', 'dispatching', 'uncertain');
END;

-- The notes that other nodes left here, by the ids that they gave them. Each is admitted once.
CREATE TABLE arrivals (
    identity TEXT NOT NULL,
    origin TEXT NOT NULL,
    note TEXT NOT NULL UNIQUE REFERENCES notes (id) ON DELETE CASCADE,
    PRIMARY KEY (identity, origin)
) WITHOUT ROWID;
