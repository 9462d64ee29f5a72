"""The operations of inbox."""
