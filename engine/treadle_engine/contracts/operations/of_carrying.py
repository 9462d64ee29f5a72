"""The operations of carrying."""
