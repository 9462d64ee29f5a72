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

-- The recipient of a post's delivery is an address, and that of a run's is a thread's id.
ALTER TABLE deliveries ADD COLUMN post TEXT;
ALTER TABLE deliveries ADD COLUMN claim TEXT;
ALTER TABLE deliveries ADD COLUMN expires_at REAL;
-- Its recipient has lost access, and can neither read nor answer it.
ALTER TABLE deliveries ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;
CREATE INDEX deliveries_by_post ON deliveries (post) WHERE post IS NOT NULL;
CREATE INDEX deliveries_by_claim ON deliveries (claim) WHERE claim IS NOT NULL;
CREATE INDEX deliveries_by_recipient ON deliveries (recipient, state);
CREATE INDEX deliveries_by_expiry ON deliveries (state, expires_at) WHERE expires_at IS NOT NULL;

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
