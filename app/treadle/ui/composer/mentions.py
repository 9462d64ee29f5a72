"""How a path or a thread is written in a message."""

import mimetypes
import re
import shlex
from pathlib import Path

from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.preflight import Preflight


def mention(path: str, *, for_shell: bool) -> str:
    if for_shell:
        return shlex.quote(f"./{path}" if path.startswith("-") else path)
    return f'@"{path}"' if re.search(r"\s", path) else f"@{path}"


def mention_thread(title: str) -> str:
    return f"the thread “{title}”"


def mention_instead(path: Path, preflight: Preflight | None) -> str | None:
    """Words for a file that is better named than copied, so that the agent changes the real one."""
    # A path of this machine means nothing on another, or names a different file there.
    if preflight is None or preflight.workspace.host != LOCAL_HOST:
        return None
    if preflight.agent.runs_commands:
        return mention(str(path), for_shell=True)
    workspace = Path(preflight.workspace.path)
    is_image = (mimetypes.guess_type(path)[0] or "").startswith("image/")
    if is_image or not path.is_relative_to(workspace):
        return None
    slash = "/" if path.is_dir() else ""
    return mention(f"{path.relative_to(workspace)}{slash}", for_shell=False)
