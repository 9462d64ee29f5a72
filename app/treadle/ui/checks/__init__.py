"""A project's checks: their results and output, suggestions, and the trust that lets them run."""
