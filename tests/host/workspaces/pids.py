"""Follow the processes that a test's shell scripts start."""

import psutil

from tests.support.waiting import eventually


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def pid_in(path):
    """Wait for a script to write a process id to this file."""
    return int(await eventually(lambda: path.exists() and path.read_text()))
