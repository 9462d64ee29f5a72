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
