"""Choosing where a thread works, and preparing its worktree."""

import shutil
from pathlib import Path

from tests.support.repositories import commit, git, make_repository, user_state, write
from tests.support.waiting import eventually
from tests.support.world import refusal
from tests.worktrees.driver import blocker_of, in_state, place_of, worktree_thread
from treadle_engine.contracts import limits


async def test_a_worktree_is_made_shared_and_made_again(world, project):
    git(project, "branch", "older")
    commit(project, {"a.txt": "newer\n"})
    write(project, {"b.txt": "the user's edit\n"})
    before = user_state(project)

    thread, folder = await worktree_thread(world, title="Fix the Café's “login”!", base="older")
    place = await place_of(world, thread)
    assert (place.branch, place.base) == ("treadle/fix-the-cafe-s-login", "older")
    assert git(folder, "branch", "--show-current") == place.branch
    assert [(folder / name).read_text() for name in ("a.txt", "b.txt")] == ["one\n", "two\n"]
    assert (folder / ".env.local").read_text() == "KEY=made-up\n"
    assert user_state(project) | {"refs": ""} == before | {"refs": ""}

    twin, _ = await worktree_thread(world, title="Fix the cafe's login")
    assert (await place_of(world, twin)).branch == "treadle/fix-the-cafe-s-login-2"
    sharer = await world.thread("shell", authority="full", share=thread)
    run = await world.do(sharer, "echo kept > kept && git add kept && git commit -qm Keep")
    assert [change.path for change in run.changes] == ["kept"]
    listed = (await world.call("environment.list", managed=True, sizes=True)).items
    assert [each.threads for each in listed] == [[thread, sharer], [twin]]
    assert all(each.size > 0 for each in listed)
    assert (await world.call("project.branches", project=place.project)).items[:2] == [
        "main",
        "older",
    ]
    assert (await refusal(world.thread("shell", worktree=True, base="-x"))).code == "not_found"
    assert (await refusal(world.call("thread.set_workspace", thread=sharer))).code == "conflict"

    shutil.rmtree(folder)
    blocker = await blocker_of(world, sharer)
    assert blocker.code == "workspace_missing"
    await world.apply(blocker.fix)
    assert (await world.do(sharer, "cat kept .env.local")).status == "succeeded"
    assert git(folder, "branch", "--show-current") == place.branch


async def test_a_thread_changes_its_place_until_it_has_worked(world, project):
    thread, folder = await worktree_thread(world, title="Tidy")
    write(folder, {"note": "typed in the terminal"})
    assert "note" in (await refusal(world.call("thread.set_workspace", thread=thread))).message
    (folder / "note").unlink()
    assert (await world.call("thread.set_workspace", thread=thread)).workspace == str(project)
    await eventually(lambda: git(project, "branch", "--format=%(refname:short)") == "main")
    assert not folder.exists()

    late = await world.thread("shell", authority="full", worktree=True, on_send=True)
    promised = Path((await world.call("thread.show", thread=late)).workspace)
    assert await world.blockers(late) == []
    assert not promised.exists()
    commit(project, {"late.txt": "committed after the thread was made\n"})
    assert (await world.do(late, "cp late.txt copy")).status == "succeeded"
    assert (promised / "copy").exists()
    assert (await place_of(world, late)).branch == "treadle/cp-late-txt-copy"


async def test_the_first_turn_waits_for_a_setup_that_is_trusted(world, project):
    go = world.folder / "go"
    setup = f"cat .env.local; until [ -e {go} ]; do sleep 0.02; done; sh {go}"
    write(project, {".treadle.toml": f'[worktree]\nsetup = "{setup}"\n'})
    own = await world.thread("shell")
    assert await world.blockers(own) == []

    skipping = await world.thread("shell", authority="full", worktree=True, on_send=True)
    blocker = await blocker_of(world, skipping)
    assert (blocker.code, blocker.fix.kind) == ("project_untrusted", "trust")
    await world.apply(blocker.other_fixes[0])
    assert (await world.do(skipping, "true")).status == "succeeded"

    thread, folder = await worktree_thread(world)
    assert await world.blockers(thread) == ["project_untrusted"]
    await world.call("project.trust", project=blocker.fix.subject)
    run = await world.send(thread, "cat built")
    [job] = (await world.until_held(run, "job")).hold.jobs

    async def has_output():
        return "KEY=made-up" in (await world.call("job.output", job=job, timeout=5)).text

    await eventually(has_output)
    assert (await world.run(run)).status == "queued"
    write(world.folder, {"next": "echo no such package; exit 3"})
    (world.folder / "next").replace(go)
    await world.until_held(run, "blocker")
    blocker = await blocker_of(world, thread)
    assert (blocker.code, blocker.fix.label) == ("setup_failed", "Retry")
    assert "no such package" in (await world.call("job.output", job=job)).text
    assert (await world.call("thread.show", thread=thread)).status == "needs_you"

    other, _ = await worktree_thread(world)
    await world.apply((await blocker_of(world, other)).other_fixes[0])
    assert (await world.do(other, "true")).status == "succeeded"

    go.write_text("touch built")
    await world.apply(blocker.fix)
    assert (await world.ended(run)).status == "succeeded"
    assert (folder / "built").exists()
    notices = (await world.call("notice.list")).items
    assert "needs_you" not in [notice.kind for notice in notices]


async def test_isolation_is_never_dropped_for_want_of_a_commit(world, home):
    write(world.workspace, {"a.txt": "one\n"})
    thread = await world.thread("shell", authority="full", worktree=True)
    blocker = await blocker_of(world, thread)
    assert (blocker.code, "not a git repository" in blocker.message) == ("no_commits", True)
    git(world.workspace, "init", "-q", "-b", "trunk")
    git(world.workspace, "config", "user.useConfigOnly", "true")
    assert "no commit yet" in (await refusal(world.send(thread, "touch made"))).message
    assert "user.name" in (await refusal(world.apply(blocker.fix))).message

    other = await world.thread("shell", worktree=True, on_send=True)
    moved = await world.apply((await blocker_of(world, other)).other_fixes[0])
    assert (moved.workspace, moved.worktree) == (str(world.workspace), False)

    git(world.workspace, "config", "user.name", "Tester")
    git(world.workspace, "config", "user.email", "tester@example.invalid")
    write(world.workspace, {".git/hooks/pre-commit": "#!/bin/sh\ntouch .git/hooked\n"})
    (world.workspace / ".git/hooks/pre-commit").chmod(0o755)
    assert (await world.apply(blocker.fix)).items == ["trunk"]
    assert (world.workspace / ".git/hooked").exists()
    assert (await world.do(thread, "cp a.txt made")).status == "succeeded"
    assert not (world.workspace / "made").exists()
    assert (await place_of(world, thread)).base == "trunk"
    assert (await refusal(world.apply(blocker.fix))).code == "conflict"


async def test_a_subfolder_of_a_linked_sparse_checkout_that_moves(world):
    files = {"app [1]/a.txt": "one\n", "other/b.txt": "two\n", ".gitignore": ".env\n"}
    main = make_repository(world.folder / "main", files, init=["--object-format=sha256"])
    git(main, "branch", "treadle")
    git(main, "config", "core.autocrlf", "true")
    git(main, "worktree", "add", "-q", "--detach", str(world.folder / "linked"))
    git(world.folder / "linked", "sparse-checkout", "set", "--skip-checks", "app [1]")
    world.workspace = world.folder / "linked/app [1]"
    write(world.workspace, {".worktreeinclude": "/.env\n", ".env": "in", "deep/.env": "out"})

    thread, folder = await worktree_thread(world, title="Go")
    place = await place_of(world, thread)
    assert (folder.name, place.branch, place.base) == ("app [1]", "treadle-go", None)
    assert sorted(path.name for path in folder.iterdir()) == [".env", "a.txt"]
    assert (folder / "a.txt").read_bytes() == b"one\r\n"
    assert not (folder.parent / "other").exists()

    moved = main.rename(world.folder / "moved")
    await world.call("project.relocate", project=place.project, path=str(moved / "app [1]"))
    await eventually(lambda: str(moved) in (folder.parent / ".git").read_text())
    assert git(folder, "branch", "--show-current") == "treadle-go"


async def test_the_include_file_is_read_as_people_save_it(world, project):
    ignored = ["build/a b.bin", "build/keep/é.bin", "build/skip.bin", "lib/.env.x", ".env.other"]
    write(project, dict.fromkeys([*ignored, "untracked.txt"], "x"))
    for line in ["build\\out", "../up", "[abc", ".env # mine", '"a b"', "!"]:
        write(project, {".worktreeinclude": f"# Secrets\r\n\r\n{line}\r\n"})
        thread = await world.thread("shell", worktree=True, on_send=True)
        assert (await blocker_of(world, thread)).message.startswith(".worktreeinclude, line 3: ")

    thread = await world.thread("shell", worktree=True)
    await world.call("job.wait", job=(await world.call("job.list", thread=thread)).items[0].id)
    text = "\ufeff  ./.env.local\t\r\nbuild/*\r\n!build/skip.bin\r\n.env.x\r\n*.txt"
    write(project, {".worktreeinclude": text})
    assert await world.blockers(thread) == []
    folder = Path((await in_state(world, thread, "ready")).path)
    copied = git(folder, "ls-files", "--others", "-z").split("\0")[:-1]
    assert copied == [".env.local", "build/a b.bin", "build/keep/é.bin", "lib/.env.x"]


async def test_skipping_the_setup_is_offered_only_where_it_would_help(world, project):
    thread = await world.thread("shell", worktree=True, on_send=True)
    write(project, {".treadle.toml": "[worktree]\nsetup = make\n"})
    assert [fix.label for fix in (await blocker_of(world, thread)).other_fixes] == ["Skip setup"]
    write(project, {".worktreeinclude": "#" * (limits.CONFIG_BYTES + 1)})
    blocker = await blocker_of(world, thread)
    assert (blocker.code, blocker.other_fixes) == ("config_invalid", [])


async def test_a_worktree_follows_a_moved_data_folder_and_a_moved_repository(world, project):
    thread, folder = await worktree_thread(world)
    await world.ended(await world.send(thread, "echo unsaved > new.txt"))
    await world.stop()
    inside = folder.relative_to(world.home)
    world.home = world.home.rename(world.home.with_name("moved home"))
    await world.start()

    [listed] = (await world.call("environment.list", managed=True, sizes=True)).items
    assert (listed.path, listed.state) == (str(world.home / inside), "ready") and listed.size
    await eventually(lambda: listed.path in git(project, "worktree", "list"))

    moved = project.rename(world.folder / "moved")
    assert (await blocker_of(world, thread)).code == "workspace_missing"
    await world.call("project.relocate", project=listed.project, path=str(moved))
    await eventually(lambda: str(moved) in (world.home / inside / ".git").read_text())
    run = await world.ended(await world.send(thread, "git status --short"))
    assert "?? new.txt" in run.answer

    await world.call("thread.delete", thread=thread)
    await eventually(lambda: not (world.home / inside).exists())
