"""Threads that were begun in the Codex CLI or another ACP client."""
