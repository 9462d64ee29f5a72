"""Projects, preflight, dispatch, evidence and actions: every change that spans rooms."""
