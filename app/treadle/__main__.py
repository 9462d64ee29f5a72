"""Chooses between the window and the command line, and loads only the one."""

import os
import sys
from pathlib import Path

from treadle.cli import COMMAND_MODULES


def main() -> int:
    arguments = sys.argv[1:]
    if not arguments:
        return _open_window(None)
    if len(arguments) == 1 and _names_a_folder(arguments[0]):
        return _open_window(Path(arguments[0]).resolve())

    from treadle.cli.main import run_command

    return run_command(arguments)


def _names_a_folder(word: str) -> bool:
    """A command wins over a folder of the same name, which `./NAME` still reaches."""
    # Path.is_dir raises on a name that is too long, such as a sentence meant for `do`.
    return word not in COMMAND_MODULES and not word.startswith("-") and os.path.isdir(word)  # noqa: PTH112


def _open_window(folder: Path | None) -> int:
    from treadle.ui.application import run_window

    return run_window(folder)


if __name__ == "__main__":
    sys.exit(main())
