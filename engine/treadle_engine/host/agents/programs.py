"""From a launch to the program, arguments and environment to start. These functions block."""

import json
import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from treadle_engine.contracts.agents import AgentLaunch, AgentProgram
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.host.helpers import IS_FROZEN, helper_command, helper_file

_SHELL_COMMAND = ["treadle-shell"]


@dataclass(frozen=True)
class Invocation:
    command: list[str]
    folder: str
    env: dict[str, str] = field(repr=False)
    secret: str | None = field(default=None, repr=False)
    """A route's key, which is in `env` and must be kept out of all that the agent says."""
    tokens: tuple[str, ...] = field(default=(), repr=False)
    """What Treadle gives this process alone, to be kept out likewise."""


def is_built_in(launch: AgentLaunch) -> bool:
    return launch.command == _SHELL_COMMAND


def find_program(launch: AgentLaunch, login: Mapping[str, str]) -> AgentProgram | None:
    path = str(helper_file("shell")) if is_built_in(launch) else _which(launch, login)
    if path is None:
        return None
    # npm gives every file the same modification time, so that alone would miss an update.
    status = Path(path).stat()
    return AgentProgram(path=path, stamp=f"{status.st_size}-{status.st_ctime_ns}")


def invocation(
    launch: AgentLaunch, login: Mapping[str, str], folder: str, authority_env: Mapping[str, str]
) -> Invocation:
    program = find_program(launch, login)
    if program is None:
        message = f"The program {launch.command[0]!r} was not found. Install it, or correct PATH."
        raise TreadleError(Code.AGENT_MISSING, message)
    if not Path(folder).is_dir():
        raise TreadleError(Code.WORKSPACE_MISSING, f"The folder {folder} does not exist.")
    env = without_our_python(login) | launch.env
    env |= {name: laid_over(env.get(name), value) for name, value in authority_env.items()}
    if is_built_in(launch):
        return Invocation(helper_command("shell"), folder, env)
    return Invocation([program.path, *launch.command[1:]], folder, env)


def _which(launch: AgentLaunch, login: Mapping[str, str]) -> str | None:
    search_path = launch.env.get("PATH", login.get("PATH", os.defpath))
    found = shutil.which(os.path.expanduser(launch.command[0]), path=search_path)  # noqa: PTH111
    return found and str(Path(found).absolute())


def without_our_python(login: Mapping[str, str]) -> dict[str, str]:
    """Otherwise an agent's `pip install` could land in Treadle's own virtual environment."""
    if IS_FROZEN:
        return dict(login)
    env = {
        name: value
        for name, value in login.items()
        if not (name.startswith("PYTHON") and value == os.environ.get(name))
    }
    if sys.prefix != sys.base_prefix:
        ours = Path(sys.prefix)
        if Path(env.get("VIRTUAL_ENV", "")) == ours:
            del env["VIRTUAL_ENV"]
        folders = env.get("PATH", os.defpath).split(os.pathsep)
        env["PATH"] = os.pathsep.join(folder for folder in folders if Path(folder) != ours / "bin")
    return env


def laid_over(theirs: str | None, ours: str) -> str:
    """A variable that holds JSON settings keeps those of the user's that ours do not name."""
    try:
        return json.dumps(_merged(json.loads(theirs or ""), json.loads(ours)))
    except ValueError:
        return ours


def _merged(theirs: object, ours: object) -> object:
    if not isinstance(theirs, dict) or not isinstance(ours, dict):
        return ours
    # Ours come last, since the last rule that matches wins.
    kept = {key: value for key, value in theirs.items() if key not in ours}
    return kept | {key: _merged(theirs.get(key), value) for key, value in ours.items()}
