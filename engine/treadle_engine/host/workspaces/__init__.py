"""The host's work on folders: what they hold, their snapshots, and the changes between two."""

from treadle_engine.host.workspaces.service import Workspaces

__all__ = ["Workspaces"]
