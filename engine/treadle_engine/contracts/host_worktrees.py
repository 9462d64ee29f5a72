"""The part of the host contract for worktrees."""

from typing import Protocol


class HostWorktrees(Protocol): ...
