"""Writing, queueing and sending messages."""
