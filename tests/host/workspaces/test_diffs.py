import os
import random
import shutil

import pytest

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.evidence import Change

LINES = "".join(f"line {number}\n" for number in range(20))


async def test_changes_have_renames_counts_and_binary_flags_that_patches_agree_with(repo, run):
    repo.commit({"old.txt": LINES, "image.png": b"\x89PNG\0one", "tool": "run\n"})
    async with run(repo) as seen:
        (repo / "old.txt").unlink()
        (repo / "src/b.txt").unlink()
        (repo / "tool").chmod(0o755)
        repo.write({"moved/new.txt": LINES + "more\n", "image.png": b"\x89PNG\0two"})
        repo.write({"a.txt": b"@@ caf\xe9\nno end", "empty": ""})

    assert {
        path: (change.status, change.old_path, change.added, change.removed, change.binary)
        for path, change in seen.changes.items()
    } == {
        "a.txt": ("modified", None, 2, 1, False),
        "empty": ("added", None, 0, 0, False),
        "image.png": ("modified", None, 0, 0, True),
        "moved/new.txt": ("renamed", "old.txt", 1, 0, False),
        "src/b.txt": ("deleted", None, 0, 1, False),
        "tool": ("modified", None, 0, 0, False),
    }
    for path, change in seen.changes.items():
        signs = [line[0] for line in (await seen.patch(path)).text.splitlines()]
        assert (signs.count("+"), signs.count("-")) == (change.added, change.removed)
    assert "+@@ caf\ufffd\n" in (await seen.patch("a.txt")).text


@pytest.mark.parametrize(
    "line", [b"x" * 99, b"\xe9" * 99, b"x" * 3_000_000], ids=["text", "latin", "one"]
)
async def test_a_long_patch_is_cut_after_a_whole_line(repo, run, line):
    count = 3_000_000 // len(line)
    async with run(repo) as seen:
        repo.write({"big.txt": (line + b"\n") * count})
    patch = await seen.patch("big.txt")
    whole = "+" + line.decode(errors="replace")
    assert patch.truncated
    assert set(patch.text.splitlines()[1:]) <= {whole}
    assert 0 <= limits.DIFF_BYTES - len(patch.text.encode()) <= len(whole.encode())
    assert seen.changes["big.txt"].added == count


async def test_a_change_is_dated_by_its_file_or_the_nearest_folder(repo, run):
    repo.commit({"src/deep/c.txt": "three\n"})
    os.utime(repo / "a.txt", (1, 1))
    async with run(repo) as seen:
        shutil.rmtree(repo / "src/deep")
        (repo / "a.txt").rename(repo / "moved.txt")
    assert {file.change.path: file.modified_at for file in seen.files} == {
        "moved.txt": (repo / "moved.txt").stat().st_ctime,
        "src/deep/c.txt": (repo / "src").stat().st_mtime,
    }


async def test_old_diffs_outlive_the_folder_and_a_clean_up(repo, run, start, store, tmp_path):
    async with run(repo) as seen:
        repo.write({"a.txt": "edited\n"})
    async with run(repo):
        repo.write({"a.txt": "later\n"})
    shutil.rmtree(repo.path)
    store.git("gc", "--prune=now")

    restarted, elsewhere = start(), str(tmp_path / "elsewhere")
    (file,) = await restarted.changes(elsewhere, *seen.trees)
    patch = await restarted.patch(elsewhere, *seen.trees, file.change)
    assert (file.modified_at, patch.text) == (None, "@@ -1 +1 @@\n-one\n+edited\n")


async def test_unknown_snapshots_and_files_are_refused(repo, workspaces):
    tree = (await workspaces.snapshot(str(repo))).tree
    for other, code in [("--output=x", "invalid"), ("a" * 40, "not_found")]:
        with pytest.raises(TreadleError, match=other) as refusal:
            await workspaces.changes(str(repo), tree, other)
        assert refusal.value.code == code
    for path in ("absent", "src", "../outside", "", "a\0b"):
        change = Change(path=path, status="modified", added=0, removed=0, binary=False)
        with pytest.raises(TreadleError) as refusal:
            await workspaces.patch(str(repo), tree, tree, change)
        assert refusal.value.code == "not_found"


async def test_after_any_edits_the_snapshot_is_what_git_would_commit(repo, workspaces, scratch):
    chance = random.Random(1)
    scratch.init()
    for _ in range(30):
        for _ in range(3):
            path = repo.path
            for name in chance.choices("abc", k=chance.randint(1, 3)):
                if path.is_symlink() or path.is_file():
                    path.unlink()
                path.mkdir(exist_ok=True)
                path /= name
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)
            if (kind := chance.random()) < 0.6:
                path.write_text(chance.choice("xyz"))
            elif kind < 0.8:
                path.symlink_to(chance.choice("abc"))
        if chance.random() < 0.3:
            repo.git("add", "--all")
        snapshot = await workspaces.snapshot(str(repo))

        (scratch / ".git/index").unlink(missing_ok=True)
        repo.git(f"--git-dir={scratch}/.git", "--work-tree=.", "add", "--all")
        assert (snapshot.tree, snapshot.skipped) == (scratch.git("write-tree"), [])
