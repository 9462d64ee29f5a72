"""A thread's changes: their scopes, comments on them, and reverts."""
