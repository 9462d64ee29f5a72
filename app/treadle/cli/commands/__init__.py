"""The commands. Each returns a `Reply`.

A module's `app` holds its top-level commands, and its `thread_group` or `run_group` those that it
adds to `treadle thread` or `treadle run`.
"""
