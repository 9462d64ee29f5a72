"""A file system for the data folder that can fill up or turn read-only. Needs a mount namespace."""

import asyncio
import shutil
import subprocess
from contextlib import asynccontextmanager, contextmanager, suppress

from treadle_engine.contracts import limits

_MIB = 1024 * 1024
# Enough for Treadle to admit work. Only what is used takes memory.
_ROOM = 2 * limits.FREE_DISK_BYTES


def _run(*command):
    subprocess.run([str(word) for word in command], check=True)


@contextmanager
def on_tmpfs(home):
    """Moves the folder's contents onto a tmpfs in the same place, and back afterwards."""
    aside = home.rename(home.with_name("data-aside"))
    home.mkdir()
    _run("mount", "-t", "tmpfs", "campaign", home)
    _run("cp", "-a", f"{aside}/.", home)
    shutil.rmtree(aside)
    _resize(home, _ROOM)
    try:
        yield
    finally:
        _run("cp", "-a", home, aside)
        while home.is_mount():
            _run("umount", "--lazy", home)
        aside.replace(home)


@asynccontextmanager
async def full(home):
    """Another program takes every byte, and soon after also the reserve that Treadle frees."""

    async def keep_full():
        while True:
            await asyncio.sleep(0.05)
            _fill(filler)

    filler = home / "filler"
    _resize(home, 2 * limits.BALLAST_BYTES)
    _fill(filler)
    filling = asyncio.create_task(keep_full())
    try:
        yield
    finally:
        filling.cancel()
        filler.unlink()
        _resize(home, _ROOM)


@asynccontextmanager
async def read_only(home):
    """Files that are open stay writable: the kernel turns no mount read-only under them."""
    _run("mount", "--bind", "-o", "ro", home, home)
    try:
        yield
    finally:
        _run("mount", "-o", "remount,bind,rw", home)


def _resize(home, room):
    _run("mount", "-o", f"remount,size={shutil.disk_usage(home).used + room}", home)


def _fill(filler):
    with suppress(OSError), filler.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(_MIB))
