import os
import stat

from tests.support.fake_agent import fake_script
from tests.support.repositories import git, make_repository, user_state, write
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits

LINES = "".join(f"line {number}\n" for number in range(1, 41))


def on_disk(folder):
    """Every name, with its bytes and permissions, or the target of its link."""
    found = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (folder / parent / name for name in folders + files):
            if path.is_symlink():
                facts = os.readlink(path)  # noqa: PTH115
            else:
                facts = (stat.S_IMODE(path.stat().st_mode), path.is_file() and path.read_bytes())
            found[str(path.relative_to(folder))] = facts
    return found


async def shell(world):
    return await world.thread("shell", authority="full")


async def revert_all(world, run, **options):
    """Under load a quick command may be too slow for its files to count as its own."""
    paths = [change.path for change in run.changes]
    return await world.call("run.revert", run=run.id, paths=paths, **options)


async def undo(world, job):
    taken = await world.call("job.take_offer", job=job.id, offer="undo")
    return await world.call("job.wait", job=taken.job.id)


async def counts(world, thread):
    shown = await world.call("thread.show", thread=thread)
    return shown.added, shown.removed


async def test_a_revert_leaves_another_threads_edit_and_the_users_note(world):
    folder = make_repository(world.workspace, {"a.txt": "a\n", "b.txt": "b\n"})
    first, second, gate = await shell(world), await shell(world), world.folder / "gate"
    waiting = f"sleep 2.1; until [ -e {gate} ]; do sleep 0.05; done"
    run = await world.send(first, f"echo A > a.txt; {waiting}")
    await eventually(lambda: (folder / "a.txt").read_text() == "A\n")
    other = await world.do(second, "echo B > b.txt")
    write(folder, {"note.txt": "mine\n"})
    busy = await refusal(world.call("run.revert", run=other.id))
    assert (busy.code, "at work" in busy.message) == ("conflict", True)
    gate.touch()
    await world.ended(run)

    preview = await world.call("run.preview_revert", run=run)
    assert [change.path for change in preview.items] == ["a.txt"]
    assert (preview.left, preview.conflicts) == (["b.txt", "note.txt"], [])
    write(folder, {"later.txt": "later\n"})
    assert (await refusal(world.call("run.revert", run=run, tree=preview.before))).code == "stale"
    job = await world.call("run.revert", run=run, key="once")
    assert (job.status, job.summary) == ("succeeded", "Reverted run 1: 1 file.")
    assert not job.partial
    assert (await world.call("run.revert", run=run, key="once")) == job
    texts = {path.name: path.read_text() for path in folder.glob("*.txt")}
    assert texts == {"a.txt": "a\n", "b.txt": "B\n", "note.txt": "mine\n", "later.txt": "later\n"}
    assert (await counts(world, first), await counts(world, second)) == ((0, 0), (1, 1))

    assert "nothing to take back" in (await refusal(world.call("run.revert", run=run))).message
    await world.call("run.revert", run=run, paths=["note.txt"])
    assert not (folder / "note.txt").exists()

    folder.rename(world.folder / "gone")
    assert "cannot be read" in (await refusal(world.call("run.revert", run=other.id))).message
    remains = await world.call("diff.list", thread=first)
    assert [change.path for change in remains.items] == ["b.txt", "later.txt"]


async def test_every_kind_of_change_comes_back_exactly_and_can_be_undone(world, monkeypatch):
    monkeypatch.setattr(limits, "SNAPSHOT_FILE_BYTES", 10_000)
    odd = ["with space", "-dash", "né", "new\nline", os.fsdecode(b"latin\xe9"), "back\\xe9"]
    files = dict.fromkeys([*(f"odd/{name}" for name in odd), "file", "folder/deep/x"], "x\n")
    files |= {"dos.txt": b"a\r\nb\r\n", "old": LINES, "tool": "t", "secret": "s", "pic": b"\0a"}
    folder = make_repository(world.workspace, files | {".gitattributes": "*.txt text=auto\n"})
    write(folder, {"huge": "h" * 20_000, ".git/hooks/post-index-change": "#!/bin/sh\ntouch hooked"})
    (folder / ".git/hooks/post-index-change").chmod(0o755)
    git(folder, "config", "core.autocrlf", "true")
    (folder / "secret").chmod(0o600)
    (folder / "link").symlink_to("./folder/")
    (folder / "was-link").symlink_to("odd")
    write(folder, {"grows": "small"})
    original, state = on_disk(folder), user_state(folder)

    run = await world.do(
        await shell(world),
        r"printf 'a\nB\n' > dos.txt; mkdir moved; mv old moved/new; chmod +x tool; echo >> secret; "
        r"printf '\0b' > pic; rm -r file folder odd link was-link; mkdir file was-link; "
        "echo in > file/in; echo flat > folder; ln -s tool link; echo y > was-link/y; "
        "cat huge > grows",
    )
    changes = {change.path: change for change in run.changes}
    assert [path for path, change in changes.items() if change.line_endings] == ["dos.txt"]
    assert (changes["tool"].executable, changes["secret"].executable) == (True, None)
    write(folder, {"later": "so that it takes a merge"})
    edited = on_disk(folder)
    untouched = {name: edited[name] for name in ("grows", "later")}

    job = await revert_all(world, run)
    assert on_disk(folder) == original | untouched
    assert job.summary.endswith(f": {len(changes)} files.")
    assert (await undo(world, job)).status == "succeeded"
    assert on_disk(folder) == edited
    assert (await world.call("job.wait", job=job.id)).offers == []
    assert user_state(folder) | {"status": None} == state | {"status": None}


async def test_hunks_revert_alone_and_later_work_stays_or_refuses(world):
    file = world.workspace / "f"
    file.write_bytes(LINES.encode() + b"caf\xe9\rno end")
    original, thread = file.read_bytes(), await shell(world)
    run = await world.do(thread, "sed -i -e '1i top' -e 's/line 20/twenty/' f; echo ! >> f; >new")
    file.write_bytes(file.read_bytes().replace(b"line 10\n", b"mine\n"))
    mine = original.replace(b"line 10\n", b"mine\n")

    for hunk, code in [({"paths": ["f"], "hunk": 3}, "not_found"), ({"hunk": 0}, "invalid")]:
        assert (await refusal(world.call("run.revert", run=run.id, **hunk))).code == code
    await world.call("run.revert", run=run.id, paths=["f"], hunk=2)
    job = await world.call("run.revert", run=run.id, paths=["f"], hunk=0)
    assert job.partial
    assert file.read_bytes() == mine.replace(b"line 20", b"twenty")

    file.write_bytes(b"first\n" + file.read_bytes().replace(b"twenty", b"score"))
    before = on_disk(world.workspace)
    preview = await world.call("run.preview_revert", run=run.id, paths=["f", "new"])
    assert (preview.conflicts, [change.path for change in preview.items]) == (["f"], ["new"])
    assert "later work in f is" in (await refusal(revert_all(world, run))).message
    assert (await refusal(undo(world, job))).code == "conflict"
    assert (await world.call("job.wait", job=job.id)).offers == ["undo"]
    assert on_disk(world.workspace) == before


async def test_a_revert_writes_neither_through_a_link_nor_over_what_it_cannot_see(world):
    files = {"src/a": "a\n", "gone": "g\n", "swap": "s\n", "flat": "f\n", ".gitignore": "*.pyc\n"}
    folder, outside = world.workspace, world.folder / "outside"
    write(folder, files)
    outside.mkdir()
    command = "rm src/a gone swap flat; mkdir swap flat; echo 1 > swap/x; echo 2 > flat/y"
    run = await world.do(await shell(world), command)
    (folder / "src").rmdir()
    (folder / "src").symlink_to(outside)
    write(folder, {".gitignore": "*.pyc\ngone\n", "gone": "ignored now\n", "swap/x.pyc": "cache"})
    before = on_disk(folder)

    for paths, conflicts in [
        (["src/a"], ["src"]),
        (["gone"], ["gone"]),
        (["swap", "swap/x"], ["swap"]),
        (["flat"], ["flat/y"]),
    ]:
        preview = await world.call("run.preview_revert", run=run.id, paths=paths)
        assert preview.conflicts == conflicts
        assert {change.path for change in preview.items}.isdisjoint(conflicts)
        assert (await refusal(world.call("run.revert", run=run.id, paths=paths))).code == "conflict"
    assert (on_disk(folder), on_disk(outside)) == (before, {})


async def test_the_next_run_waits_for_a_revert_and_hears_of_it_once(world, monkeypatch):
    thread, host = await world.thread(), world.engine.work.hosts.local.review
    run = await world.do(thread, fake_script({"write": "a.txt", "text": "a\n"}))
    rewrite, sent = host.rewrite, []

    async def after_an_edit(*arguments, **options):
        write(world.workspace, {"a.txt": "typed just now\n"})
        return await rewrite(*arguments, **options)

    async def after_a_send(*arguments, **options):
        sent.append(await world.send(thread, "go on"))
        await world.until_held(sent[0], "job")
        return await rewrite(*arguments, **options)

    monkeypatch.setattr(host, "rewrite", after_an_edit)
    job = await revert_all(world, run)
    assert (job.status, job.error.code) == ("failed", "files_in_the_way")
    assert (world.workspace / "a.txt").read_text() == "typed just now\n"

    write(world.workspace, {"a.txt": "a\n"})
    monkeypatch.setattr(host, "rewrite", after_a_send)
    await revert_all(world, run)
    assert (await world.ended(sent[0])).changes == []
    await world.do(thread, "and on")
    told = ["Reverted run 1: 1 file. (a.txt)" in str(prompt) for prompt in world.prompts()]
    assert told == [False, True, False]
