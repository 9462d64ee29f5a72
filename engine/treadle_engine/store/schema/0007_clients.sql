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
