"""Installs the catalogue's pinned packages into the host's own folder."""
