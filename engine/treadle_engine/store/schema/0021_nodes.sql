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
