"""The operations of linked nodes."""
