INSERT INTO meta VALUES ('node', lower(hex(randomblob(8))));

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
