"""Check the folders that the user names. These functions block."""

import os
from pathlib import Path

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.host.workspaces import names


def is_folder(path: str) -> bool:
    # Path.is_dir raises in a folder that may not be entered.
    return Path(path).is_absolute() and os.path.isdir(path)  # noqa: PTH112


def resolve_folder(path: str) -> str:
    if not Path(path).is_absolute():
        raise TreadleError(
            Code.INVALID, f"“{path}” is a relative path. Give the folder's full path."
        )
    try:
        folder = Path(os.path.realpath(path, strict=True))
    except (FileNotFoundError, NotADirectoryError):
        raise TreadleError(Code.NOT_FOUND, f"The folder {path} does not exist.") from None
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise TreadleError(Code.INVALID, f"Cannot open the folder {path}: {reason}.") from None
    if not folder.is_dir():
        raise TreadleError(Code.INVALID, f"{path} is a file. Choose the folder that holds it.")
    if not os.access(folder, os.R_OK | os.X_OK):
        raise TreadleError(Code.INVALID, f"You have no permission to read the folder {path}.")
    try:
        return bytes(folder).decode()
    except UnicodeDecodeError:
        shown = names.to_text(bytes(folder))
        raise TreadleError(Code.INVALID, f"The path {shown} is not UTF-8. Rename it.") from None


def folders_inside(workspace: Path, folders: list[Path]) -> list[bytes]:
    """The outermost of `folders` that lie below the workspace, relative to it."""
    inside = {folder for folder in map(Path.resolve, folders) if workspace in folder.parents}
    outermost = [folder for folder in inside if inside.isdisjoint(folder.parents)]
    return [os.fsencode(folder.relative_to(workspace).as_posix()) for folder in outermost]
