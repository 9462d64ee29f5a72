"""Messages between the user and clients."""
