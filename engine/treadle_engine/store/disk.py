"""Room on the disk: enough is always left to end the work that was admitted."""

import os
import shutil
from pathlib import Path

from treadle_engine.contracts import limits

# Larger than the blocks in which file systems compress.
_BLOCK_BYTES = 256 * 1024


class Disk:
    def __init__(self, home: Path) -> None:
        self.home = home
        self._ballast = home / "ballast"

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.home).free

    def shortfall(self, live_runs: int) -> int:
        """The bytes that are lacking to admit one more run."""
        needed = limits.FREE_DISK_BYTES + (live_runs + 1) * limits.RESERVE_PER_RUN_BYTES
        return max(0, needed - self.free_bytes())

    def lay_ballast(self) -> None:
        laid = self._ballast.exists() and self._ballast.stat().st_size == limits.BALLAST_BYTES
        if not laid and not self.shortfall(0):
            # Random, because a compressing file system would store zeros in no space.
            block = os.urandom(_BLOCK_BYTES)
            self._ballast.write_bytes(block * (limits.BALLAST_BYTES // _BLOCK_BYTES))

    def drop_ballast(self) -> None:
        self._ballast.unlink(missing_ok=True)
