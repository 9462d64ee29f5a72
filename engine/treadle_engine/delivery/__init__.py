"""The one delivery state machine, and the run queue that is a view of it."""
