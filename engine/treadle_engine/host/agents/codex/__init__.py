"""The adapter for `codex app-server`."""
