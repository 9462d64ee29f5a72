"""The adapter for ACP v1. Its modules load the `acp` library, which takes about a second."""
