"""Reads a folder in which something still works."""

from contextlib import suppress


def contents_of(folder):
    """Each file's bytes. A backup's scratch files, for one, go between listing and reading."""
    contents = {}
    for path in list(folder.rglob("*")):
        with suppress(FileNotFoundError):
            if path.is_file():
                contents[path] = path.read_bytes()
    return contents


def files_holding(folder, *texts):
    contents = contents_of(folder).items()
    return [path for path, held in contents if any(text.encode() in held for text in texts)]
