"""Reading and writing a project's `.treadle.toml`. Both block."""

import os
import secrets
import shutil
import stat
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts.checks import CONFIG_FILE
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_checks import ConfigFile


def read_config(folder: str) -> ConfigFile:
    path = Path(folder, CONFIG_FILE)

    def unusable(why: str) -> ConfigFile:
        return ConfigFile(path=str(path), problem=f"{CONFIG_FILE}{why}")

    try:
        facts = path.stat()
        if not stat.S_ISREG(facts.st_mode):
            return unusable(" is not a plain file.")
        if facts.st_size > limits.CONFIG_BYTES:
            return unusable(f" is over the limit of {limits.CONFIG_BYTES // 1024} KiB.")
        return ConfigFile(path=str(path), text=path.read_bytes().decode("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return ConfigFile(path=str(path))
    except OSError as error:
        return unusable(f" cannot be read: {error.strerror}.")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        return unusable(f", line {line}: this is not UTF-8. Save the file as UTF-8.")


def write_config(folder: str, text: str, replacing: str | None) -> None:
    current = read_config(folder)
    if current.problem or current.text != replacing:
        raise TreadleError(Code.STALE, f"{CONFIG_FILE} has just changed. Try again.")
    # A link to the file stays a link.
    path = Path(os.path.realpath(current.path))
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("xb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        if replacing is not None:
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise TreadleError(Code.DENIED, f"{path} cannot be written: {error.strerror}.") from error
