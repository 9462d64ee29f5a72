"""The operations of lineage."""
