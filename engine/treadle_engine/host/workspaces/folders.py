"""Check the folders that the user names. These functions block."""

import heapq
import os
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.hosts import Folder, Folders
from treadle_engine.host.workspaces import names


def is_folder(path: str) -> bool:
    # Path.is_dir raises in a folder that may not be entered.
    return Path(path).is_absolute() and os.path.isdir(path)  # noqa: PTH112


def resolve_folder(path: str) -> str:
    # Path.expanduser raises for a user that does not exist.
    path = os.path.expanduser(path) if "\0" not in path else path  # noqa: PTH111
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


def list_folders(path: str, *, hidden: bool) -> Folders:
    folder = Path(resolve_folder(path))
    try:
        with os.scandir(folder) as entries:
            shown = (entry.name for entry in entries if _is_shown(entry, hidden))
            first = heapq.nsmallest(
                limits.BROWSED_FOLDERS + 1, shown, key=lambda name: (name.casefold(), name)
            )
    except OSError as error:
        message = f"Cannot read the folder {folder}: {error.strerror}."
        raise TreadleError(Code.INVALID, message) from None
    items = [
        Folder(
            name=name,
            path=str(folder / name),
            is_repository=os.path.lexists(folder / name / ".git"),
        )
        for name in first[: limits.BROWSED_FOLDERS]
    ]
    parent = str(folder.parent) if folder.parent != folder else None
    return Folders(path=str(folder), parent=parent, items=items, more=len(first) > len(items))


def _is_shown(entry: os.DirEntry[str], hidden: bool) -> bool:
    """A folder whose name is not UTF-8 is left out, since it could not be chosen."""
    try:
        entry.name.encode()
        return (hidden or not entry.name.startswith(".")) and entry.is_dir()
    except (OSError, UnicodeEncodeError):
        return False


def checkout_around(folder: Path) -> Path | None:
    """The nearest folder with a `.git`. Where there is none, git need not be asked."""
    around = (folder, *folder.parents)
    return next((each for each in around if os.path.lexists(each / ".git")), None)


def folders_inside(workspace: Path, folders: list[Path]) -> list[bytes]:
    """The outermost of `folders` that lie below the workspace, relative to it."""
    inside = {folder for folder in map(Path.resolve, folders) if workspace in folder.parents}
    outermost = [folder for folder in inside if inside.isdisjoint(folder.parents)]
    return [os.fsencode(folder.relative_to(workspace).as_posix()) for folder in outermost]
