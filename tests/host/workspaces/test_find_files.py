import subprocess

import pytest

from tests.host.agents.driver import driving
from treadle_engine.host.workspaces.file_index import FileIndex

PATHS = [
    "src/cart/totals.py",
    "tests/test_totals.py",
    "docs/Über uns.md",
    "a[1]^-.txt",
    ".env.sample",
]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("totals", ["src/cart/totals.py", "tests/test_totals.py"]),
        ("sctot", ["src/cart/totals.py"]),
        ("./src/", ["src/", "src/cart/", "src/cart/totals.py"]),
        ("über UNS", ["docs/Über uns.md"]),
        ("[1]^-", ["a[1]^-.txt"]),
        ("\\", []),
        ("", ["src/", "docs/", "tests/"]),
    ],
)
def test_the_best_match_comes_first(query, found):
    assert FileIndex(path.encode() for path in PATHS).find(query, 3) == found


@pytest.mark.parametrize("is_repository", [True, False])
async def test_what_is_ignored_or_deleted_is_not_found(home, tmp_path, is_repository):
    folder = tmp_path / "project"
    (folder / "build").mkdir(parents=True)
    (folder / ".gitignore").write_text("build/\n")
    for name in ("main.py", "gone.py", "build/main.py"):
        (folder / name).touch()
    if is_repository:
        subprocess.run("git init -q && git add .", shell=True, cwd=folder, check=True)
    (folder / "gone.py").unlink()
    (folder / "new.py").touch()
    async with driving(folder / "state", folder) as driver:
        found = await driver.host.find_files(str(folder), "", 10)
    assert found == ["new.py", "main.py", ".gitignore"]
