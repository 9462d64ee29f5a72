"""Snapshots of awkward files, and the limits."""

import asyncio
import json
import os
import shutil
import socket
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.waiting import eventually
from treadle_engine.contracts import limits
from treadle_engine.contracts.evidence import Change
from treadle_engine.host.workspaces import names

ODD_NAMES = {
    b"new\nline": "new\nline",
    b"tab\t'q\"uote": "tab\t'q\"uote",
    b"--output=x": "--output=x",
    b":(top)colon": ":(top)colon",
    b":100644 x": ":100644 x",
    b"*": "*",
    b"[a].txt": "[a].txt",
    b"a..b": "a..b",
    b" ? space ": " ? space ",
    b"back\\slash": "back\\slash",
    b"git~1": "git~1",
    "项目/é.txt".encode(): "项目/é.txt",
    b"caf\xe9": r"caf\xe9",
    rb"caf\xe9": r"caf\x5cxe9",
}


async def test_every_name_is_listed_as_text_and_has_its_patch(repo, run):
    async with run(repo) as seen:
        repo.write({name: name.hex() + "\n" for name in ODD_NAMES})
    assert seen.statuses == dict.fromkeys(ODD_NAMES.values(), "added")
    for name, text in ODD_NAMES.items():
        seen.changes[text] = Change.model_validate_json(seen.changes[text].model_dump_json())
        assert (await seen.patch(text)).text == f"@@ -0,0 +1 @@\n+{name.hex()}\n"


@given(st.lists(st.sampled_from([b"\\", b"x", b"e9", b"5c", b"\xe9", b"\xc3", b"\xa9"])))
def test_a_name_survives_the_way_through_text(parts):
    name = b"".join(parts)
    assert names.to_bytes(names.to_text(name).encode().decode()) == name


async def test_an_edit_that_leaves_size_and_time_as_they_were_is_seen(repo, workspaces):
    # Git compares whole seconds. Try until both writes fall within one, and look in a later one.
    while True:
        first = int(repo.write({"a.txt": "old\n"}).path.joinpath("a.txt").stat().st_ctime)
        before = await workspaces.snapshot(str(repo))
        if int(repo.write({"a.txt": "new\n"}).path.joinpath("a.txt").stat().st_ctime) == first:
            break
    await eventually(lambda: time.time() > first + 1.1)
    after = await workspaces.snapshot(str(repo))
    (file,) = await workspaces.changes(str(repo), before.tree, after.tree)
    assert file.change.path == "a.txt"


async def test_files_and_folders_may_trade_places(repo, run):
    async with run(repo) as seen:
        (repo / "a.txt").unlink()
        shutil.rmtree(repo / "src")
        repo.write({"a.txt/inner": "inner\n", "src": "file\n"})
    assert seen.statuses == {
        "a.txt": "deleted",
        "a.txt/inner": "added",
        "src": "added",
        "src/b.txt": "deleted",
    }
    assert (await seen.patch("a.txt")).text == "@@ -1 +0,0 @@\n-one\n"
    assert (await seen.patch("src")).text == "@@ -0,0 +1 @@\n+file\n"


async def test_links_are_recorded_and_never_followed(repo, run, scratch):
    scratch.write({"b.txt": "outside\n"})
    async with run(repo) as seen:
        shutil.rmtree(repo / "src")
        (repo / "src").symlink_to(scratch.path)
        (repo / "loop").symlink_to("loop")
        (repo / "a.txt").unlink()
        (repo / "a.txt").symlink_to("nowhere")
    assert seen.statuses == {
        "src": "added",
        "src/b.txt": "deleted",
        "loop": "added",
        "a.txt": "modified",
    }
    assert seen.skipped == {}
    assert "-one\n+nowhere\n" in (await seen.patch("a.txt")).text


async def test_pipes_and_sockets_hold_nothing_up(repo, run, monkeypatch):
    monkeypatch.chdir(repo.path)
    async with run(repo) as seen:
        (repo / "a.txt").unlink()
        os.mkfifo("a.txt")
        os.mkfifo("pipe")
        with socket.socket(socket.AF_UNIX) as server:
            server.bind("socket")
    assert seen.statuses == {}
    assert seen.skipped == {"a.txt": "It is a socket, a pipe or a device."}


async def test_what_cannot_be_read_is_skipped_and_not_deleted(repo, workspaces, tmp_path):
    repo.commit({"listed/c.txt": "c\n"}).write({"untracked/d.txt": "d\n"})
    before = await workspaces.snapshot(str(repo))
    repo.write({"a.txt": "edited\n", "listed/new.txt": "new\n", "seen.txt": "seen\n"})
    modes = {"a.txt": 0, "src": 0, "untracked": 0, "listed": 0o400}
    for name, mode in modes.items():
        (repo / name).chmod(mode)
    script = (
        "import asyncio, pathlib, sys\n"
        "from treadle_engine.host.login_environment import LoginEnvironment\n"
        "from treadle_engine.host.workspaces import Workspaces\n"
        "data = pathlib.Path('data')\n"
        "snapshot = asyncio.run(Workspaces(data, LoginEnvironment(data)).snapshot(sys.argv[1]))\n"
        "print(snapshot.model_dump_json())"
    )
    # Root reads everything, unless it gives up the right to.
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    engine = await asyncio.create_subprocess_exec(
        *as_user,
        sys.executable,
        "-c",
        script,
        str(repo),
        cwd=tmp_path,
        stdout=asyncio.subprocess.PIPE,
    )
    after = json.loads((await engine.communicate())[0])
    for name in modes:
        (repo / name).chmod(0o700)

    skipped = {entry["path"] for entry in after["skipped"]}
    assert skipped >= {"a.txt", "src", "untracked", "listed/new.txt"}
    files = await workspaces.changes(str(repo), before.tree, after["tree"])
    assert [file.change.path for file in files] == ["seen.txt"]


async def test_a_file_that_crosses_the_size_limit_is_neither_deleted_nor_added(repo, run):
    async with run(repo) as seen:
        os.truncate(repo / "a.txt", limits.SNAPSHOT_FILE_BYTES + 1)
        repo.write({"copy.txt": "one\n"})
    assert seen.statuses == {"copy.txt": "added"}
    assert seen.skipped == {"a.txt": "It is larger than 50 MiB."}

    async with run(repo) as seen:
        repo.write({"a.txt": "small\n"})
    assert (seen.statuses, seen.skipped) == ({}, {})
    assert [skipped.path for skipped in seen.before.skipped] == ["a.txt"]

    async with run(repo) as seen:
        repo.write({"a.txt": "edited\n"})
    assert seen.statuses == {"a.txt": "modified"}


async def test_past_the_budget_small_files_are_kept_and_the_rest_stays_out(repo, run, monkeypatch):
    monkeypatch.setattr(limits, "SNAPSHOT_NEW_BYTES", 1500)
    async with run(repo) as seen:
        repo.write({f"data/{n}": str(n) * 1000 for n in range(4)} | {"z.txt": "small\n"})
    assert seen.statuses == {"data/0": "added", "z.txt": "added"}
    assert seen.skipped.keys() == {"data/1", "data/2", "data/3"}

    async with run(repo) as seen:
        repo.write({"z.txt": "edited\n"})
    assert seen.statuses == {"z.txt": "modified"}
    assert seen.skipped.keys() == {"data/1", "data/2", "data/3"}


async def test_too_many_files_are_refused_with_the_way_out(repo, workspaces, monkeypatch):
    monkeypatch.setattr(limits, "SNAPSHOT_FILES", 2)
    repo.write({"third.txt": ""})
    snapshot = await workspaces.snapshot(str(repo))
    assert (snapshot.tree, snapshot.skipped[0].path) == (None, ".")
    assert "3 files" in snapshot.skipped[0].reason
    assert ".gitignore" in snapshot.skipped[0].reason


async def test_a_long_list_of_skipped_paths_is_cut_and_none_is_deleted(repo, run):
    repo.write({f"many/{n}": f"{n}\n" for n in range(250)})
    async with run(repo) as seen:
        repo.write({".gitignore": "many/\n"})
    assert seen.statuses == {".gitignore": "added"}
    assert len(seen.skipped) == limits.SNAPSHOT_SKIPPED_LISTED + 1
    assert seen.skipped["…"] == "150 more paths were skipped."


@pytest.mark.parametrize(
    ("meddling", "skipped"),
    [("rm -f new/2", set()), ("rm -f new/2; mkfifo new/2", {"new/2"})],
)
async def test_a_file_that_goes_during_the_snapshot_spoils_no_other(
    repo, run, hooked, before_git, all_by_git, meddling, skipped
):
    async with run(repo, hooked) as seen:
        repo.write({f"new/{n}": f"{n}\n" for n in range(4)})
        before_git("--stdin", meddling)
    assert seen.statuses == dict.fromkeys(["new/0", "new/1", "new/3"], "added")
    assert seen.skipped.keys() == skipped
