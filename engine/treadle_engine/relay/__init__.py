"""Thread Relay: reading and addressing any thread, with the user in charge."""
