"""Making, saving, restoring and removing managed worktrees."""
