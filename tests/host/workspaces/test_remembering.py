"""A snapshot that leans on the last one is as exact as one that starts from nothing."""

import os
import random
import shutil

import pytest

from treadle_engine.contracts import limits
from treadle_engine.host.workspaces import snapshots
from treadle_engine.host.workspaces.git import Git

NAMES = ["a.txt", "src", "src/b.txt", "src/new", "-n", "deep/er/c", "deep/er", "deep/d"]


def meddle(repo, choose, number):
    name = choose(NAMES)
    path = repo / name
    action = choose(["write"] * 4 + ["remove", "remove", "link", "ignore", "stage", "nest", "pipe"])
    if action == "ignore":
        repo.write({".gitignore": choose(["", f"/{name}\n"])})
    elif action == "stage":
        repo.git("rm", "-rqf", "--cached", "--ignore-unmatch", "--", name)
        if path.is_file():
            repo.git("add", "--force", "--", name)
    elif not any(
        each.is_symlink() or (each.exists() and not each.is_dir()) for each in path.parents
    ):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        if action == "write":
            path.write_text(f"{number}\n" * choose([1, 1, 100]))
        elif action == "link":
            path.symlink_to("nowhere")
        elif action == "pipe":
            os.mkfifo(path)
        elif action == "nest" and "/" not in name and name != "src":
            repo.below(name).init()


async def test_it_agrees_with_an_engine_that_remembers_nothing(repo, start, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SNAPSHOT_FILE_BYTES", 100)
    remembering, forgetful = start(), start(tmp_path / "other")
    choose = random.Random(8).choice
    for number in range(60):
        for _ in range(choose([0, 1, 1, 3])):
            meddle(repo, choose, number)
        forgetful._snapshotter._surveyor._known.clear()
        expected = await forgetful.snapshot(str(repo))
        assert expected.tree, expected.skipped
        assert await remembering.snapshot(str(repo)) == expected


async def test_a_file_that_went_during_a_snapshot_is_seen_when_it_is_back(
    repo, run, hooked, before_git, all_by_git
):
    await hooked.snapshot(str(repo))
    repo.write({"a.txt": "edited\n"})
    before_git("--stdin", "rm -f a.txt")
    async with run(repo, hooked) as seen:
        before_git("never", ":")
        repo.write({"a.txt": "back\n"})
    assert seen.statuses == {"a.txt": "added"}


async def test_the_processes_of_a_snapshot(repo, workspaces, monkeypatch):
    started, real_run = [], Git.run

    async def counted(git, *arguments, **options):
        started.append(arguments[0])
        return await real_run(git, *arguments, **options)

    async def processes():
        started.clear()
        assert (await workspaces.snapshot(str(repo))).tree
        return sorted(started)

    monkeypatch.setattr(Git, "run", counted)
    assert await processes() == ["ls-files", "update-index", "write-tree"]
    assert await processes() == ["diff-files", "ls-files"]
    repo.write({"a.txt": "edited\n", "new.txt": "new\n"})
    (repo / "src/b.txt").unlink()
    assert await processes() == ["diff-files", "ls-files"]
    # The index has caught up in between.
    assert await processes() == ["diff-files", "ls-files", "update-index", "write-tree"]


async def test_a_few_changes_give_the_tree_that_git_makes(
    repo, workspaces, store, scratch, monkeypatch
):
    amended, real_amend = [], snapshots.amend

    async def noted(*arguments):
        amended.append(await real_amend(*arguments))
        return amended[-1]

    monkeypatch.setattr(snapshots, "amend", noted)
    await workspaces.snapshot(str(repo))
    # Git sorts a folder as if its name ended with a slash.
    neighbours = ["src.txt", "src-", "src0", b"caf\xe9 \n/deep/er"]
    steps = [
        lambda: repo.write(dict.fromkeys(neighbours, b"\0\r\n") | {"src/empty": ""}),
        lambda: (repo / "src/b.txt").chmod(0o744),
        lambda: (shutil.rmtree(repo / "src"), repo.write({"src": "now a file\n"})),
        lambda: ((repo / "src0").unlink(), repo.write({"src0/in": "now a folder\n"})),
        lambda: (repo / os.fsdecode(neighbours[-1])).unlink(),
    ]
    other = scratch.init()
    for step in steps:
        step()
        tree = (await workspaces.snapshot(str(repo))).tree
        other.git(f"--work-tree={repo}", "add", "--all")
        assert tree == amended.pop() == other.git("write-tree")
        assert (await workspaces.snapshot(str(repo))).tree == tree
    await workspaces.close()
    store.git("fsck", "--full", "--strict")


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("src/b.txt")])
async def test_a_file_that_is_replaced_after_the_plan_is_not_read(repo, run, monkeypatch, make):
    real_amend = snapshots.amend

    async def meddling(*arguments):
        (repo / "a.txt").unlink()
        make(repo / "a.txt")
        assert await real_amend(*arguments) is None

    async with run(repo) as seen:
        repo.write({"a.txt": "1/2\n", "new.txt": "new\n"})
        monkeypatch.setattr(snapshots, "amend", meddling)
    assert seen.statuses["new.txt"] == "added"


async def test_a_new_file_that_is_then_ignored_does_not_read_as_deleted(repo, run, workspaces):
    await workspaces.snapshot(str(repo))
    repo.write({"new.txt": "new\n"})
    async with run(repo) as seen:
        repo.write({".gitignore": "new.txt\n"})
    assert (seen.statuses, list(seen.skipped)) == ({".gitignore": "added"}, ["new.txt"])
