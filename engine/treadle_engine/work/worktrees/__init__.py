"""Worktrees."""
