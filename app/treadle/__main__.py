"""Chooses between the window and the command line, and loads only the one."""

import gc
import sys
from importlib.util import find_spec
from pathlib import Path

from treadle.cli import COMMAND_MODULES

_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def main() -> int:
    arguments = sys.argv[1:]
    if not arguments:
        return _open_window(None)
    if len(arguments) == 1 and (folder := _folder_named(arguments[0])):
        return _open_window(folder)
    return _run_command(arguments)


def _folder_named(word: str) -> Path | None:
    """A command wins over a folder of the same name, which `./NAME` still reaches."""
    if not word or word in COMMAND_MODULES or word.startswith("-"):
        return None
    try:
        folder = Path(word).resolve()
        return folder if folder.is_dir() else None
    except (OSError, RuntimeError):
        # The name is too long or a loop of links, or the current folder is gone.
        return None


def _open_window(folder: Path | None) -> int:
    if find_spec("treadle.ui") is None:
        sys.exit("This Treadle was installed for a host, and has no window. See `treadle --help`.")
    from treadle.ui.application import run_window

    return run_window(folder)


def _run_command(arguments: list[str]) -> int:
    # Searching the imports for garbage, as they load and again at exit, slows every command.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    from treadle.cli.main import run_command

    exit_code = run_command(arguments)
    gc.freeze()
    return exit_code


if __name__ == "__main__":
    sys.exit(main())
