"""Commits, landings, pushes and pull requests, and the collisions between worktrees."""
