"""The commands like checks that an agent ran itself."""

import re
from collections.abc import Collection

from treadle_engine.contracts import limits
from treadle_engine.contracts.checks import ReportedCheck
from treadle_engine.store.tables import ITEMS
from treadle_engine.store.transaction import Reader
from treadle_engine.threads.items import read_fields

_LIKE_A_CHECK = re.compile(
    r"""(?:^|[;&|(\n]|-l?c\ ['"]?)\ {0,8}                      # Where a command begins,
    (?:\w{1,64}=\S{0,256}\ ){0,8}
    (?:(?:uv|poetry|pdm|pipenv|hatch)\ run\ |(?:npx|bunx|(?:pnpm|bundle)\ exec|timeout\ \w+)\ )?
    (?:[\w./~-]{0,256}/)?(?:python[\d.]*\ -m\ )?               # however it is reached.
    (?:pytest|unittest|tox|nox|mypy|pyright|ruff\ check|flake8|pylint
      |jest|vitest|mocha|eslint|tsc|playwright\ test|node\ --test|rspec|rubocop|phpunit|ctest
      |(?:npm|pnpm|yarn|bun|make|just|cargo|go|deno|dotnet|mix|swift|mvn|gradlew?)
        \ (?:run\ )?(?:tests?|lint|check|type-?check|clippy|vet|verify)
    )(?![\w./-])""",
    re.VERBOSE,
)
_SEARCHED_CHARS = 4096


def reported_checks(db: Reader, run: str, configured: Collection[str]) -> list[ReportedCheck]:
    """The last outcome of each command."""
    found: dict[str, ReportedCheck] = {}
    for item in db.all(ITEMS, ITEMS.c.run == run, ITEMS.c.kind == "tool", order=ITEMS.c.position):
        fields = read_fields(item)
        command = (fields.get("command") or "").strip()
        has_run = fields.get("status") in ("completed", "failed")
        if has_run and (command in configured or _LIKE_A_CHECK.search(command[:_SEARCHED_CHARS])):
            found[command] = ReportedCheck(command=command, exit_code=fields.get("exit_code"))
    return list(found.values())[-limits.CHECKS :]
