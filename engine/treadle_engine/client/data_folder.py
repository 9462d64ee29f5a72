"""Where the data folder is, and the files in it that both an engine and its clients use."""

import os
from pathlib import Path

LOCK_FILE = "engine.lock"
LOG_FILE = "engine.log"


def default_home() -> Path:
    chosen = os.environ.get("TREADLE_HOME")
    if chosen:
        return Path(os.path.expanduser(chosen)).absolute()  # noqa: PTH111
    import platformdirs

    return platformdirs.user_data_path("treadle", appauthor=False)


def owns_folder(pid: int, home: Path) -> bool:
    """Whether a process has the lock open. Trying the lock instead could make a start fail."""
    # Imported late, like platformdirs: most commands need neither, and each slows their start.
    import psutil

    lock = os.path.realpath(home / LOCK_FILE)
    try:
        return any(file.path == lock for file in psutil.Process(pid).open_files())
    except (psutil.Error, ValueError):
        return False
