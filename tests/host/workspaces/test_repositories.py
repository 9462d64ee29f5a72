"""Snapshots of repositories as people have them."""

import os
import shutil

import pytest

from treadle_engine.contracts.agents import AgentProfile


def everything_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


async def test_the_users_repository_is_untouched_and_runs_no_hook(repo, run, workspaces, scratch):
    repo.write({"a.txt": "stashed\n"}).git("stash")
    repo.write({"a.txt": "staged\n"}).git("add", "a.txt")
    repo.write({"a.txt": "unstaged\n", ".env": "untracked\n"})
    status = repo.git("status", "--porcelain")
    for hook in ("post-index-change", "reference-transaction", "watch"):
        repo.write({f".git/hooks/{hook}": f"#!/bin/sh\ntouch '{scratch}/{hook}'\n"})
        (repo / f".git/hooks/{hook}").chmod(0o755)
    repo.git("config", "core.fsmonitor", ".git/hooks/watch")
    os.utime(repo / "src/b.txt", (1, 1))
    git_dir = everything_in(repo / ".git")

    async with run(repo) as seen:
        repo.write({"a.txt": "edited\n"})
    assert (await seen.patch("a.txt")).text == "@@ -1 +1 @@\n-unstaged\n+edited\n"
    profile = AgentProfile(name="a", title="A", protocol="acp", command=[], authorities={})
    assert (await workspaces.inspect(str(repo), profile)).dirty

    assert everything_in(repo / ".git") == git_dir
    assert list(scratch.path.iterdir()) == []
    assert repo.git("status", "--porcelain") == status


async def test_bytes_are_exact_whatever_the_settings(repo, run, store, home, scratch):
    (home / ".gitconfig").write_text(
        "[core]\nautocrlf=true\nfileMode=false\ntrustctime=false\nignoreStat=true\n"
        f'[filter "shout"]\nclean="touch {scratch}/ran; tr a-z A-Z"\nrequired=true\n'
        "[diff]\nexternal=false\ncontext=0\n[color]\nui=always\n"
    )
    files = {
        ".gitattributes": b"* text=auto eol=lf -diff\n*.f filter=shout\n*.c ident\n"
        b"*.u working-tree-encoding=UTF-16\n",
        "a.txt": b"one\r\n",
        "x.f": b"quiet\n",
        "x.c": b"$Id: kept $\n",
        "x.u": "é\n".encode("utf-16"),
    }
    async with run(repo) as seen:
        repo.write(files)
        (repo / "src/b.txt").chmod(0o755)

    for name in files:
        exact = repo.git("hash-object", "--no-filters", name)
        assert store.git("rev-parse", f"{seen.after.tree}:{name}") == exact
    assert (await seen.patch("a.txt")).text == "@@ -1 +1 @@\n-one\n+one\r\n"
    assert seen.statuses["src/b.txt"] == "modified"
    assert not (scratch / "ran").exists()


async def test_git_variables_redirect_nothing(repo, scratch, start, run, monkeypatch):
    scratch.init().commit({"other.txt": "other\n"})
    untouched = everything_in(scratch.path)
    for name, value in {
        "GIT_DIR": scratch / ".git",
        "GIT_WORK_TREE": scratch,
        "GIT_INDEX_FILE": scratch / ".git/index",
        "GIT_OBJECT_DIRECTORY": scratch / ".git/objects",
        "GIT_EXTERNAL_DIFF": "false",
        "GIT_DIFF_OPTS": "-u0",
        "GIT_DEFAULT_HASH": "sha256",
    }.items():
        monkeypatch.setenv(name, str(value))
    async with run(repo, start()) as seen:
        repo.write({"a.txt": "one\nmore\n"})
    assert seen.statuses == {"a.txt": "modified"}
    assert (await seen.patch("a.txt")).text == "@@ -1 +1,2 @@\n one\n+more\n"
    assert everything_in(scratch.path) == untouched


async def test_ignore_rules_hold_but_not_for_tracked_files(repo, run, home):
    repo.commit({".gitignore": "*.log\nbuild/\n", "kept.log": "", "build/kept": ""})
    repo.write({".git/info/exclude": "*.local\n"})
    (home / "ignore").write_text("*.swp\n")
    (home / ".gitconfig").write_text("[core]\nexcludesFile=~/ignore\n")
    async with run(repo) as seen:
        names = ["kept.log", "build/kept", "new.log", "build/new", "x.local", "x.swp", "new.txt"]
        repo.write(dict.fromkeys(names, "text\n"))
    assert seen.statuses == {"kept.log": "modified", "build/kept": "modified", "new.txt": "added"}
    assert seen.skipped == {}


async def test_a_file_that_becomes_ignored_is_not_deleted(repo, run, workspaces):
    repo.write({"debug.log": "text\n"})
    async with run(repo) as seen:
        repo.write({".gitignore": "*.log\n"})
        between = await workspaces.snapshot(str(repo))
    assert seen.statuses == {".gitignore": "added"}
    assert [(s.path, s.reason) for s in between.skipped] == [("debug.log", "It is now ignored.")]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
async def test_an_edit_that_the_user_hides_from_git_is_seen(repo, run, flag):
    repo.git("update-index", flag, "a.txt")
    async with run(repo) as seen:
        repo.write({"a.txt": "edited\n"})
    assert seen.statuses == {"a.txt": "modified"}


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
async def test_a_sparse_checkout_is_taken_as_it_is_on_disk(repo, run, store, index):
    repo.commit({"elsewhere/c.txt": "three\n"}).git("sparse-checkout", "set", index, "src")
    async with run(repo) as seen:
        repo.write({"src/b.txt": "edited\n"})
    assert (seen.statuses, seen.skipped) == ({"src/b.txt": "modified"}, {})
    assert store.git("ls-tree", "--name-only", seen.after.tree).split() == ["a.txt", "src"]


async def test_commits_and_staging_are_no_changes(repo, run):
    repo.write({"new.txt": "new\n", "a.txt": "edited\n"})
    async with run(repo) as seen:
        repo.commit({}).git("rm", "--cached", "src/b.txt")
    assert seen.before.tree == seen.after.tree


async def test_an_unfinished_merge_with_a_locked_index(repo, run):
    repo.git("switch", "-c", "other")
    repo.commit({"a.txt": "theirs\n"}).git("switch", "main")
    repo.commit({"a.txt": "ours\n"})
    with pytest.raises(AssertionError):
        repo.git("merge", "other")
    (repo / ".git/index.lock").touch()
    async with run(repo) as seen:
        repo.write({"a.txt": "ours\n"})
    assert (seen.changes["a.txt"].added, seen.changes["a.txt"].removed) == (0, 4)


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
async def test_a_repository_with_no_commits(plain, run, object_format):
    plain.git("init", f"--object-format={object_format}")
    async with run(plain) as seen:
        plain.write({"first.txt": "text\n"}).git("add", "first.txt")
    assert seen.statuses == {"first.txt": "added"}


async def test_a_subfolder_sees_itself_under_the_rules_from_above(repo, run):
    repo.commit({".gitignore": "/src/*.log\n"})
    async with run(repo / "src") as seen:
        repo.write(dict.fromkeys(["a.txt", "src/b.txt", "src/new.txt", "src/x.log"], "text\n"))
    assert seen.statuses == {"b.txt": "modified", "new.txt": "added"}


@pytest.mark.parametrize("rule", ["*", "projects/", "/*"])
async def test_a_folder_that_the_repository_above_ignores_is_a_plain_folder(repo, run, rule):
    project = repo.commit({".gitignore": rule}).below("projects/one")
    async with run(project) as seen:
        project.write({"new.txt": "text\n"})
    assert seen.statuses == {"new.txt": "added"}


async def test_a_linked_worktree(repo, run, scratch):
    repo.write({".git/info/exclude": "*.local\n"}).git("worktree", "add", str(scratch))
    async with run(scratch) as seen:
        scratch.write({"a.txt": "edited\n", "x.local": ""})
        repo.write({"src/b.txt": "elsewhere\n"})
    assert (seen.statuses, seen.skipped) == ({"a.txt": "modified"}, {})


async def test_submodules_and_nested_repositories_are_skipped(repo, run, scratch):
    scratch.init().commit({"lib.txt": "lib\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(scratch), "vendor/lib")
    repo.below("nested").init().commit({"n.txt": "n\n"})
    later = repo.below("later").write({"l.txt": "l\n"})
    async with run(repo) as seen:
        repo.below("vendor/lib").commit({"lib.txt": "edited\n"})
        repo.write({"nested/n.txt": "edited\n"})
        later.init()
    assert seen.statuses == {}
    assert seen.skipped == {
        "vendor/lib": "It is a submodule.",
        "nested": "It is a git repository of its own.",
        "later": "It is a git repository of its own.",
    }

    async with run(repo) as seen:
        shutil.rmtree(later / ".git")
    async with run(repo) as seen_next:
        later.write({"l.txt": "edited\n"})
    assert (seen.statuses, seen_next.statuses) == ({}, {"later/l.txt": "modified"})


async def test_a_plain_folder_skips_dependencies_and_says_so(plain, run):
    plain.write({".gitignore": "*.log\n", "a.txt": "one\n"})
    async with run(plain) as seen:
        ignored = ["node_modules/p/i.js", "app/__pycache__/m.pyc", "only/.venv/x", "x.log"]
        plain.write(dict.fromkeys([*ignored, "a.txt", "app/m.py"], "text\n"))
    assert seen.statuses == {"a.txt": "modified", "app/m.py": "added"}
    assert seen.skipped.keys() == {"node_modules", "app/__pycache__", "only/.venv"}
    assert not (plain / ".git").exists()


async def test_a_plain_folder_that_becomes_a_repository(plain, run):
    plain.write({"a.txt": "one\n"})
    async with run(plain) as seen:
        plain.init().commit({"b.txt": "two\n"})
    assert seen.statuses == {"b.txt": "added"}


@pytest.mark.parametrize("is_repository", [True, False])
async def test_the_data_folder_inside_the_workspace_is_left_out(plain, run, start, is_repository):
    if is_repository:
        plain.init()
    workspaces = start(plain / "da*ta/host", data_folder=plain / "da*ta")
    async with run(plain, workspaces) as seen:
        plain.write({"da*ta/token": "made-up", "da*tables/new.txt": "text\n"})
    assert seen.statuses == {"da*tables/new.txt": "added"}
    assert seen.skipped == {"da*ta": "Treadle keeps its own data here."}
