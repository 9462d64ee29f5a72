"""What the services of one host share."""

from dataclasses import dataclass
from pathlib import Path

from treadle_engine.host.login_environment import LoginEnvironment
from treadle_engine.host.processes.git_locks import GitLocks
from treadle_engine.host.processes.registry import ProcessRegistry
from treadle_engine.host.workspaces import Workspaces


@dataclass(frozen=True)
class Parts:
    folder: Path
    """For the host's own state."""
    environment: LoginEnvironment
    registry: ProcessRegistry
    workspaces: Workspaces
    locks: GitLocks
