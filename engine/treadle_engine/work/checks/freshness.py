"""Whether two snapshots differ by an edit, and not only by what tools keep for themselves."""

import re

from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.evidence import Change
from treadle_engine.contracts.host import Host

# Only names that nobody gives to source. A `build` or `target` folder may well hold some.
_CACHE = re.compile(
    r"""(?:^|/)(?:
        (?:__pycache__|\.(?:pytest|mypy|ruff|import_linter)_cache|\.hypothesis|\.tox|\.nox|htmlcov
          |[^/]+\.egg-info|node_modules/\.(?:cache|vite)|\.nyc_output|\.turbo|\.gradle)/
        |(?:\.coverage|\.eslintcache|\.stylelintcache|\.phpunit\.result\.cache
          |[^/]+\.(?:pyc|tsbuildinfo))\Z
    )""",
    re.VERBOSE,
)
_REMEMBERED = 256
_NAMED_PATHS = 20
UNKNOWN = "."


def edited_paths(changes: list[Change]) -> list[str]:
    paths = (path for change in changes for path in (change.old_path, change.path) if path)
    return [path for path in paths if not _CACHE.search(path)]


class Freshness:
    def __init__(self) -> None:
        self._compared: dict[tuple[str, str], list[str]] = {}

    async def edits(
        self, host: Host, folder: str, before: str | None, after: str | None
    ) -> list[str]:
        """The first few edited paths. Where nobody can tell, everything counts as edited."""
        if before is None or after is None:
            return [UNKNOWN]
        if before == after:
            return []
        if (known := self._compared.get((before, after))) is not None:
            return known
        try:
            files = await host.changes(folder, before, after)
        except TreadleError:
            return [UNKNOWN]
        if len(self._compared) >= _REMEMBERED:
            self._compared.clear()
        paths = edited_paths([file.change for file in files])[:_NAMED_PATHS]
        self._compared[before, after] = paths
        return paths
