"""The worktrees that Treadle manages, from making one to removing it."""
