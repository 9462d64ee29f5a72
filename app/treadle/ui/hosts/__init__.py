"""Other machines: enrolling hosts, linking nodes, and a project's folders on them."""
