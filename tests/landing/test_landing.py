import asyncio
import os

import pytest

from tests.support.repositories import commit, git, make_repository, user_state, write
from tests.support.waiting import eventually
from tests.support.world import refusal

LINES = "".join(f"{number}\n" for number in range(1, 21))


def objects(project):
    return sorted((project.root / ".git" / "objects").rglob("*"))


async def test_a_collision_is_seen_and_its_conflict_is_sent_back(world, project):
    await project.make({"a.txt": LINES, "b.txt": LINES})
    first = await project.thread("sed -i 's/^1$/one/' a.txt b.txt", title="First")
    second = await project.thread("sed -i 's/^20$/twenty/' b.txt", title="Second")
    [overlap] = await project.collisions()
    assert (overlap.threads, overlap.paths, overlap.conflict) == ([first, second], ["b.txt"], False)

    folder = await project.folder(second)
    before = user_state(project.root), user_state(folder), objects(project)
    await project.run(second, "sed -i 's/^1$/uno/' a.txt")

    async def warnings():
        found = (await world.call("thread.preflight", thread=first)).warnings
        return [each.message for each in found if "conflicts" in each.message]

    assert await eventually(warnings) == ["This work conflicts with “Second” in a.txt."]
    assert (await world.call("thread.show", thread=second)).collides
    assert (user_state(project.root), objects(project)) == (before[0], before[2])
    assert user_state(folder)["index"] == before[1]["index"]

    landed = await project.landed(first)
    assert "no checks are set up" in landed.summary
    [collision] = await project.collisions()
    assert (collision.threads, collision.base, collision.conflicts) == ([second], "main", ["a.txt"])
    assert not (await world.call("thread.show", thread=first)).collides

    refused = await project.act("land", second)
    assert (refused.error.code, refused.paths) == ("merge_conflict", ["a.txt"])
    assert project.git("rev-parse", "main") == landed.commit
    assert refused.id in [notice.id for notice in (await world.call("notice.list")).items]
    sent = await world.ended((await project.take(refused, "send_back")).run)
    assert "- a.txt" in sent.text
    assert (folder / "a.txt").read_text().startswith("<<<<<<< ")
    assert [each.conflicts for each in await project.collisions()] == [["a.txt"]]

    # Markers are refused also once they are staged, and also when landing anyway.
    git(folder, "add", "a.txt")
    marked = await project.act("land", second, anyway=True)
    assert marked.summary.startswith("Conflict markers remain in a.txt")
    await project.run(second, "sed -i '/^[<=>]/d' a.txt")
    await project.landed(second)
    assert (project.root / "a.txt").read_text().startswith("uno\none\n2\n")
    assert (project.root / "b.txt").read_text() == LINES.replace("1", "one", 1)[:-3] + "twenty\n"
    assert project.git("status", "--porcelain") == ""
    assert await project.collisions() == []
    assert (await project.work(second)).offers == []


async def test_changes_that_fail_together_cannot_both_land(world, project):
    config = """
        [worktree]
        setup = "cp .env ready"
        [checks]
        alone = "test -e ready && ls *.job && test $(ls *.job | wc -l) = 1"
    """
    write(project.root, {".env": "KEY=1"})
    await project.make({".gitignore": ".env\nready\n", ".worktreeinclude": ".env\n"}, config=config)
    threads = [await project.thread(f"touch {name}.job") for name in "ab"]

    begun = [await world.call("thread.land", thread=thread) for thread in threads]
    jobs = await asyncio.gather(*map(project.ended, begun))
    failed, landed = sorted(jobs, key=lambda job: job.status)
    assert (failed.error.code, landed.status) == ("check_failed", "succeeded")
    assert failed.offers == ["send_back", "land_anyway"]
    assert project.git("rev-parse", "main") == landed.commit
    assert len(list(project.root.glob("*.job"))) == 1
    assert len(project.git("worktree", "list").splitlines()) == 3

    folder = await project.folder(failed.thread)
    write(folder, {"unseen": ""})
    assert (await refusal(project.take(failed, "land_anyway"))).code == "stale"
    (folder / "unseen").unlink()
    anyway = await project.ended((await project.take(failed, "land_anyway")).job)
    assert anyway.summary.endswith("anyway, though the check “alone” did not pass.")
    assert len(list(project.root.glob("*.job"))) == 2

    # The agent gets the output, and the base's files with which the check failed.
    await project.run(landed.thread, "echo more > note")
    failed = await project.act("land", landed.thread)
    sent = await world.ended((await project.take(failed, "send_back")).run)
    assert "# a.job\n# b.job" in sent.text
    assert all(line.startswith("#") for line in sent.text.splitlines()), "Shell would run it"
    assert len(list((await project.folder(landed.thread)).glob("*.job"))) == 2

    write(project.root, {".treadle.toml": "[checks]\nalone = 'true'\n"})
    untrusted = await refusal(project.act("land", landed.thread))
    assert untrusted.code == "project_untrusted"
    assert "treadle project trust" in untrusted.message


async def test_a_base_that_moves_is_checked_again_and_a_landing_can_be_stopped(world, project):
    gate = world.folder / "gate"
    os.mkfifo(gate)
    await project.make({"a": "a"}, config=f"[checks]\nwait = 'ls; cat {gate}'")
    thread = await project.thread("echo b > b")

    async def check_number(job, count):
        steps = (await world.call("job.list", thread=thread, parent=job.id)).items
        return len(steps) == count and await project.output(steps[0])

    job = await world.call("thread.land", thread=thread)
    await eventually(lambda: check_number(job, 1))
    assert (await project.work(thread)).landing == job.id
    queued = await world.send(thread, "true")
    await world.until_held(queued, "job")
    moved = commit(project.root, {"mine": "mine"})
    await asyncio.to_thread(gate.write_text, "")
    assert await eventually(lambda: check_number(job, 2)) == "a\nb\nmine\n"

    assert (await world.call("job.cancel", job=job.id)).status == "cancelled"
    assert project.git("rev-parse", "main") == moved
    assert len(project.git("worktree", "list").splitlines()) == 2
    assert (await world.ended(queued)).status == "succeeded"


async def test_the_users_files_and_settings_are_respected(world, project):
    odd = ["-dash", "new\nline", os.fsdecode(b"caf\xe9"), "sp ace/é*"]
    files = {"app/kept": "1\n", "app/edited": "1\n", "app/swap": "file\n", "top": "1\n"}
    make_repository(project.root, files, init=["--object-format=sha256"])
    for setting in ("merge.autoStash", "core.autocrlf", "core.splitIndex", "diff.relative"):
        project.git("config", setting, "true")
    project.git("config", "branch.main.mergeOptions", "--squash")
    project.hook("commit-msg", 'echo "Change-Id: 1" >> "$1"')
    world.workspace = app = project.root / "app"
    await project.add()
    thread = await project.thread("echo 2 > edited; echo theirs > local; rm swap")
    write(await project.folder(thread), dict.fromkeys([*odd, "swap/inner"], "odd"))
    assert "caf\\xe9" in (await project.work(thread)).uncommitted

    commit(project.root, {"top": "2\n"})
    write(project.root, {".git/info/exclude": "local\n"})
    git(await project.folder(thread), "add", "--force", "local")
    write(app, {"edited": "mine\n", "local": "secret\n", "kept": "staged\n"})
    git(app, "add", "kept")
    before = user_state(project.root)
    refused = await project.act("land", thread, squash=True)
    assert (refused.error.code, refused.paths) == ("files_in_the_way", ["app/edited", "app/local"])
    after = user_state(project.root)
    assert [after[part] for part in ("index", "status", "stash")] == [
        before[part] for part in ("index", "status", "stash")
    ]

    git(app, "checkout", "edited")
    (app / "local").unlink()
    await project.landed(thread, squash=True, message="#1 Odd names")
    assert project.git("log", "-1", "--format=%an %B") == "Tester #1 Odd names\nChange-Id: 1\n"
    assert project.git("rev-list", "--count", "main") == "3"
    assert project.git("status", "--porcelain") == "M  app/kept"
    assert all((app / name).read_text() == "odd" for name in [*odd, "swap/inner"])
    assert not (await project.work(thread)).unlanded

    # The same line again, onto a base that is checked out nowhere.
    project.git("checkout", "--detach")
    await project.run(thread, "echo 3 > edited")
    await project.landed(thread, squash=True)
    assert project.git("show", "main:app/edited") == "3"
    assert (app / "edited").read_bytes() == b"2\r\n"

    # Somebody else has made the same change meanwhile.
    project.git("checkout", "--force", "main")
    same = commit(app, {"edited": "4\n"})
    await project.run(thread, "echo 4 > edited")
    assert (await project.landed(thread)).commit == same
    assert not (await project.work(thread)).unlanded


async def test_worktrees_with_no_base_collide_until_one_is_archived(world, project):
    await project.make({"a": "a"})
    project.git("checkout", "--detach")
    first = await project.thread("echo file > thing")
    second = await project.thread("mkdir thing; echo inner > thing/inner")
    assert [each.conflicts for each in await project.collisions()] == [["thing"]]
    assert "nowhere to land" in (await refusal(project.act("land", first))).message

    async def is_marked(wanted):
        return (await world.call("thread.show", thread=first)).collides == wanted

    await world.call("thread.archive", thread=second)
    await eventually(lambda: is_marked(False))
    await world.call("thread.unarchive", thread=second)
    await eventually(lambda: is_marked(True))


async def test_a_landing_says_what_became_of_a_worktree_that_could_not_follow(project):
    await project.make({"a.txt": "one\n"})
    blocked = await project.thread("touch blocked")
    halfway = await project.thread("touch halfway")
    commit(project.root, {"new.txt": "new\n"}, "Meanwhile")

    project.hook("post-merge", f"echo mine > '{await project.folder(blocked)}/new.txt'")
    summary = (await project.landed(blocked)).summary
    assert summary.endswith("stays behind main, since that would overwrite new.txt.")

    # Git has written the files by the time it moves the branch.
    has_landed = f"test -e '{project.root}/halfway'"
    project.hook("reference-transaction", f"! {{ grep -q heads/treadle/ && {has_landed}; }}")
    summary = (await project.landed(halfway)).summary
    assert "The worktree may be only partly brought up to main. Git would not move" in summary


@pytest.mark.parametrize("squash", [True, False])
async def test_a_worktree_that_stayed_behind_a_squash_lands_again(project, squash):
    await project.make({"a.txt": "one\n"})
    thread = await project.thread("echo two >> a.txt; touch dropped")
    commit(project.root, {"new.txt": "new\n"}, "Meanwhile")
    in_the_way = await project.folder(thread) / "new.txt"
    project.hook("post-merge", f"echo mine > '{in_the_way}'")
    assert "stays behind main" in (await project.landed(thread, squash=True)).summary

    project.hook("post-merge", "true")
    await project.run(thread, "rm new.txt dropped; echo three >> a.txt")
    await project.landed(thread, squash=squash)
    assert project.git("show", "main:a.txt").split() == ["one", "two", "three"]
    assert project.git("ls-tree", "--name-only", "main").split() == ["a.txt", "new.txt"]
    assert "Joined" not in project.git("log", "--format=%s", "main")
