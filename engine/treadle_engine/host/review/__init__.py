"""Diffs for review, and reverts, worked out from snapshots."""
