"""The operations of health."""
