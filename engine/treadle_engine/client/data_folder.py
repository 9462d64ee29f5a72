"""Where the data folder is, and the files in it that both an engine and its clients use."""

import os
from pathlib import Path

import platformdirs

LOCK_FILE = "engine.lock"
LOG_FILE = "engine.log"


def default_home() -> Path:
    chosen = os.environ.get("TREADLE_HOME")
    if chosen:
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_data_path("treadle", appauthor=False)
