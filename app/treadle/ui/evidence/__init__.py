"""The pane that shows what a run left."""
