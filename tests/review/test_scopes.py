import json
import random

from tests.review.test_reverts import counts, shell
from tests.support.fake_agent import fake_script
from tests.support.repositories import commit, git, make_repository, user_state, write
from tests.support.world import refusal
from treadle_engine.contracts import limits


async def listed(world, thread, scope="all"):
    changes = await world.call("diff.list", thread=thread, scope=scope)
    return {each.path: (each.added, each.removed, each.meanwhile) for each in changes.items}


async def read(world, thread, changes, path, **options):
    trees = {"before": changes.before, "after": changes.after}
    return await world.call("diff.file", thread=thread, path=path, **trees, **options)


async def mark(world, thread):
    tree = (await world.call("diff.list", thread=thread)).after
    await world.call("diff.mark_reviewed", thread=thread, tree=tree)


async def test_the_sidebar_the_run_and_the_pane_agree_in_the_users_folder(world):
    folder = make_repository(world.workspace, {"a": "1\n2\n3\n", "b": "b\n"})
    thread = await shell(world)
    assert [await listed(world, thread, scope) for scope in ("run", "all")] == [{}, {}]
    run = await world.do(thread, "sed -i s/2/two/ a")
    assert await counts(world, thread) == (run.changes[0].added, run.changes[0].removed) == (1, 1)
    for scope in ("run", "unreviewed", "all"):
        assert await listed(world, thread, scope) == {"a": (1, 1, False)}

    await mark(world, thread)
    assert await listed(world, thread, "unreviewed") == {}
    write(folder, {"note": "mine\n"})
    await world.do(thread, "sed -i s/two/zwei/ a")
    write(folder, {"b": "b\nmine\n"})
    await world.do(thread, "echo more >> b")
    assert await counts(world, thread) == (2, 1)
    everything = {"a": (1, 1, False), "b": (1, 0, False), "note": (1, 0, True)}
    assert await listed(world, thread) == everything
    assert await listed(world, thread, "unreviewed") == everything | {"b": (2, 0, False)}

    changes = await world.call("diff.list", thread=thread)
    assert (await read(world, thread, changes, "a", context=0)).patch == "@@ -2 +2 @@\n-2\n+zwei\n"
    assert (await refusal(read(world, thread, changes, "../a"))).code == "not_found"
    unknown = world.call("diff.mark_reviewed", thread=thread, tree="a" * 40)
    assert (await refusal(unknown)).code == "not_found"

    job = await world.call("thread.commit", thread=thread)
    assert (await world.call("job.wait", job=job.id)).status == "succeeded"
    await world.engine.work.review.counted(thread)
    assert (await counts(world, thread), await listed(world, thread, "unreviewed")) == ((0, 0), {})


async def test_a_worktree_shows_all_since_its_base_whatever_the_repository(world):
    root = world.workspace
    make_repository(root, {"top": "top\n"}, init=["--object-format=sha256"])
    git(root, "config", "core.autocrlf", "true")
    git(root, "config", "filter.case.clean", "tr a-z A-Z")
    git(root, "config", "filter.case.smudge", "tr A-Z a-z")
    files = {".gitattributes": "*.low filter=case\n", "app/.gitignore": ".env\n"}
    commit(root, files | {"app/a": "1\n2\n3\n", "app/x.low": "p\nq\n", "app/gone": "g\n"})
    world.workspace = root / "app"
    thread = await world.thread("shell", authority="full", worktree=True)
    await world.do(thread, "sed -i s/2/two/ a; git commit -qam Own; rm gone; echo k > .env")
    workspace = (await world.call("thread.show", thread=thread)).workspace
    run = await world.do(thread, "sed -i s/q/r/ x.low; echo > .gitignore; sleep 2.1; echo n > né$$")
    [new] = [change for change in run.changes if change.path.startswith("né")]
    assert [change.path for change in run.changes if change.meanwhile] == [".env"]
    await world.call("run.revert", run=run.id, paths=[".gitignore"])
    commit(root, {"app/base": "the base moves on\n"})

    state = user_state(root), user_state(workspace)
    own = {"a": (1, 1), "x.low": (1, 1), "gone": (0, 1), new.path: (1, 0)}
    expected = {path: (*lines, False) for path, lines in own.items()}
    assert (await counts(world, thread), await listed(world, thread)) == ((3, 3), expected)
    assert (user_state(root), user_state(workspace)) == state

    await mark(world, thread)
    git(workspace, "merge", "--no-commit", "--no-ff", "main")
    assert await listed(world, thread) == expected
    assert await listed(world, thread, "unreviewed") == {}

    job = await world.call("thread.land", thread=thread, squash=True)
    assert (await world.call("job.wait", job=job.id)).status == "succeeded"
    await world.engine.work.review.counted(thread)
    assert (await counts(world, thread), await listed(world, thread)) == ((0, 0), {})


async def test_images_and_a_one_line_file_are_listed_with_placeholders(world):
    def files(seed):
        chance = random.Random(seed)
        images = {f"{name}.png": b"\0" + chance.randbytes(4_000_000) for name in "abc"}
        return images | {"data.json": json.dumps(chance.randbytes(250_000).hex())}

    write(world.workspace, files(1))
    write(world.folder / "next", files(2))
    thread = await shell(world)
    await world.do(thread, "cp ../next/* .")
    changes = await world.call("diff.list", thread=thread, scope="run")
    facts = [(each.binary, each.old_size, each.size) for each in changes.items]
    assert facts == [(True, 4_000_001, 4_000_001)] * 3 + [(False, 500_002, 500_002)]
    image, data = [await read(world, thread, changes, path) for path in ("a.png", "data.json")]
    assert (image.patch, image.binary, data.patch, data.truncated) == ("", True, "", True)
    assert (data.added, data.removed) == (1, 1)


async def test_comments_last_and_go_as_one_message_or_not_at_all(world, monkeypatch):
    monkeypatch.setattr(limits, "COMMENTS", 3)
    thread = await world.thread()
    await world.do(thread, fake_script({"write": "a", "text": "x = 1\n"}))
    assert (await refusal(world.call("comment.send", thread=thread))).code == "invalid"

    def add(**fields):
        return world.call("comment.add", thread=thread, path="a", **fields)

    await add(line=9, side="old", text="Why did this go?")
    leaky = await add(line=1, quote="x = 1", text="Use ghp_" + "a1B2c3" * 6)
    spare = await add(line=2, text="Never mind")
    assert (await refusal(add(line=3, text="One too many"))).code == "limit"
    await world.call("comment.remove", comment=spare.id)
    await world.restart()
    assert (await refusal(world.call("comment.send", thread=thread))).code == "blocked"
    assert len((await world.call("comment.list", thread=thread)).items) == 2

    await world.call("comment.edit", comment=leaky.id, text="Name it.")
    tree = (await world.call("diff.list", thread=thread)).after
    run = await world.call("comment.send", thread=thread, text="Close.", tree=tree)
    assert (await world.ended(run.id)).text == (
        "Close.\n\na:1\n> x = 1\n\nName it.\n\n"
        "a:9 (a line that was removed, by its old number)\n\nWhy did this go?"
    )
    assert (await world.call("comment.list", thread=thread)).items == []
    assert await listed(world, thread, "unreviewed") == {}
