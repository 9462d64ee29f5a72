"""Where threads work: choosing the place, opening it, and the list of worktrees."""
