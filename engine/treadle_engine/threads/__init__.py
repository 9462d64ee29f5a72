"""Threads: the journal, runs and attempts, actions, and the projections that people read."""
