"""A project's `.treadle.toml`, and running the commands in it."""
