"""Copies a file or a folder, and types it by its bytes. All of this blocks."""

import codecs
import hashlib
import io
import os
import re
import stat
import tarfile
import threading
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts.attachments import AttachmentKind
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.evidence import Skipped
from treadle_engine.store.files import sync

FOLDER_TYPE = "inode/directory"
TEXT_TYPE = "text/plain"
UNKNOWN_TYPE = "application/octet-stream"

_BLOCK_BYTES = 1024 * 1024
_SNIFF_BYTES = 8192
_STEM_BYTES, _SUFFIX_BYTES = 160, 20
_LEFT_OUT_LISTED = 100
_GENERATED = {".git", ".hg", ".venv", "__pycache__", "node_modules"}


@dataclass(frozen=True)
class Copied:
    digest: str
    size: int
    kind: AttachmentKind
    media_type: str
    left_out: list[Skipped] = field(default_factory=list)


def safe_name(name: str) -> str:
    """One path component that reads as what it is, in a terminal and on any file system."""
    composed = unicodedata.normalize("NFC", name)
    visible = "".join(
        char if char.isprintable() else " " if char.isspace() else "_" for char in composed
    )
    path = Path(re.sub(r'[/\\:*?"<>|]', "_", visible).lstrip("- ").rstrip(". ") or "attachment")
    return _cut(path.stem, _STEM_BYTES) + _cut(path.suffix, _SUFFIX_BYTES)


class Intake:
    """Opens the source at once, since a tool may reuse its temporary file for the next paste."""

    def __init__(self, source: Path, data_folder: Path) -> None:
        self.copied = 0
        self.cancelled = threading.Event()
        self._source = source
        self._data_folder = data_folder.resolve()
        self._name = safe_name(source.name)
        self._file: io.BufferedReader | None = None
        self._left_out: list[Skipped] = []
        try:
            status = source.stat()
            # They hold the API's token, and closing the store's file would drop SQLite's locks.
            if self._data_folder in (source.resolve(), source.resolve().parent):
                raise TreadleError(Code.DENIED, "Treadle's own files cannot be attached.")
            if stat.S_ISREG(status.st_mode):
                self._require_within_limit(status.st_size)
                self._file = source.open("rb")
            elif not stat.S_ISDIR(status.st_mode):
                raise TreadleError(Code.INVALID, f"“{self._name}” is no file and no folder.")
        except FileNotFoundError:
            raise TreadleError(Code.NOT_FOUND, f"There is no file {source}.") from None
        except OSError as error:
            message = f"“{self._name}” cannot be read: {error.strerror}."
            raise TreadleError(Code.INVALID, message) from error
        self.is_folder = self._file is None
        self.size = 0 if self.is_folder else status.st_size

    def close(self) -> None:
        if self._file:
            self._file.close()

    def copy_to(self, target: Path) -> Copied:
        try:
            if self._file:
                self._copy_file(self._file, target)
            else:
                self._pack_folder(target)
            sync(target)
            with target.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
                file.seek(0)
                media_type = FOLDER_TYPE if self.is_folder else _media_type(file.read(_SNIFF_BYTES))
        except OSError as error:
            message = f"“{self._name}” could not be copied: {error.strerror or error}."
            raise TreadleError(Code.ATTACHMENT_UNAVAILABLE, message) from error
        kind: AttachmentKind = "image" if media_type.startswith("image/") else "file"
        left_out = self._left_out[:_LEFT_OUT_LISTED]
        return Copied(
            digest, self.copied, "folder" if self.is_folder else kind, media_type, left_out
        )

    def _copy_file(self, source: io.BufferedReader, target: Path) -> None:
        with target.open("wb") as copy:
            while block := source.read(_BLOCK_BYTES):
                self._advance(len(block))
                copy.write(block)

    def _pack_folder(self, target: Path) -> None:
        entries = []
        for entry, size in self._walk(self._source):
            entries.append(entry)
            self.size += size
            self._require_within_limit(self.size, "more than ")
            if len(entries) > limits.FOLDER_FILES:
                message = (
                    f"“{self._name}” holds more than the limit of {limits.FOLDER_FILES:,} files."
                )
                raise TreadleError(Code.LIMIT, message)
        # With `dereference`, a hard link is stored as the plain file that it is.
        with tarfile.open(target, "w", dereference=True) as archive:
            for entry in entries:
                archive.add(entry, str(entry.relative_to(self._source)), recursive=False)
                self._advance(archive.members[-1].size)  # type: ignore[attr-defined]

    def _walk(self, folder: Path) -> Iterator[tuple[Path, int]]:
        for entry in sorted(folder.iterdir()):
            self._advance(0)
            status = entry.lstat()
            is_folder = stat.S_ISDIR(status.st_mode)
            if stat.S_ISLNK(status.st_mode):
                self._leave_out(entry, "It is a link.")
            elif is_folder and entry.samefile(self._data_folder):
                self._leave_out(entry, "It is Treadle's data folder.")
            elif is_folder and entry.name in _GENERATED:
                self._leave_out(entry, "It holds history or dependencies.")
            elif not (is_folder or stat.S_ISREG(status.st_mode)):
                self._leave_out(entry, "It is no plain file.")
            elif not os.access(entry, os.R_OK | (os.X_OK if is_folder else 0)):
                self._leave_out(entry, "It cannot be read.")
            elif is_folder:
                yield entry, 0
                yield from self._walk(entry)
            else:
                yield entry, status.st_size

    def _leave_out(self, entry: Path, reason: str) -> None:
        path = bytes(entry.relative_to(self._source)).decode(errors="backslashreplace")
        self._left_out.append(Skipped(path=path, reason=reason))

    def _advance(self, count: int) -> None:
        if self.cancelled.is_set():
            raise TreadleError(Code.CANCELLED, "The copy was cancelled.")
        self.copied += count
        # It may be growing while it is read.
        self._require_within_limit(self.copied, "more than ")

    def _require_within_limit(self, size: int, about: str = "") -> None:
        if size > limits.ATTACHMENT_BYTES:
            raise TreadleError(
                Code.LIMIT,
                f"“{self._name}” is {about}{size / 2**20:,.1f} MiB. The limit for an attachment "
                f"is {limits.ATTACHMENT_BYTES // 2**20} MiB. Name its path in the message instead.",
            )


def _media_type(head: bytes) -> str:
    import filetype  # type: ignore[import-untyped]

    # Text comes first: a note that starts with "BM" or "MZ" is no bitmap and no program.
    if _is_text(head) and not head.startswith(b"%PDF-"):
        return TEXT_TYPE
    return str(filetype.guess_mime(head) or UNKNOWN_TYPE)


def _is_text(head: bytes) -> bool:
    try:
        return "\0" not in codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return False


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")
