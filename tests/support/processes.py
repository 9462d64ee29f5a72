"""Finds a test's own processes, and never those of another worker."""

from contextlib import suppress
from pathlib import Path

import psutil


def processes_in(*folders):
    """Those that work below these folders, each with its "cwd" and "cmdline" in `info`."""
    prefixes = tuple(f"{folder}/" for folder in folders)
    found = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if str(Path(f"/proc/{pid}/cwd").readlink()).startswith(prefixes):
                process = psutil.Process(pid)
                process.info = process.as_dict(["cwd", "cmdline"], ad_value=[])
                found.append(process)
    return found
