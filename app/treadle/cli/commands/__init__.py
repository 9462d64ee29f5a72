"""The commands. Each module has an `app`, and each command returns a `Reply`."""
