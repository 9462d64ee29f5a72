"""The operations of clients."""
