import json
import random
from itertools import pairwise

from markdown_it import MarkdownIt

from tests.support.fake_agent import fake_script
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.threads.search_index import forget_index

ANSWER = "Fixed src/ledger/totals.py: the Résumé foo-bar rounds 請求書の合計 once."


async def hits(world, query, **options):
    page = await world.call("thread.search", query=query, **options)
    return [(hit.kind, [hit.snippet[start:end] for start, end in hit.marks]) for hit in page.items]


async def test_words_paths_and_unspaced_scripts_are_found(world):
    thread = await world.thread(title="Rounding")
    await world.do(
        thread, fake_script({"tool": "pytest -k heron", "output": "1 egret"}, {"say": ANSWER})
    )
    expected = {
        "ledger/totals.py": [("message", ["ledger/totals.py"])],
        "resume FOO-BAR": [("message", ["Résumé", "foo-bar"])],
        "合計": [("message", ["合計"])],
        "hero": [("tool", ["heron"])],
        "hero ": [],
        "egret": [("tool", ["egret"])],
        '"the résumé"': [("message", ["the Résumé"])],
        '"résumé the"': [],
        "heron OR résumé": [],
        "roundin": [("title", ["Rounding"])],
    }
    assert {query: await hits(world, query) for query in expected} == expected
    with world.store.transaction() as tx:
        forget_index(tx, thread)
    assert {query: await hits(world, query) for query in expected} == expected
    await world.call("thread.update", thread=thread, title="Cents")
    assert await hits(world, "roundin") == []


async def test_any_typed_text_is_a_query(world):
    await world.do(await world.thread("shell", authority="full"), "echo near and not")
    pieces = [*"\"'*^:()-+{},\\\0“”é字 \t", "AND", "NOT", "NEAR", "text:", "\u0301", "\u200b"]
    chance, found = random.Random(1), 0
    for _ in range(300):
        found += len(await hits(world, "".join(chance.choices(pieces, k=chance.randint(0, 5)))))
    assert found


async def test_a_live_reply_is_found_and_pages_stay_in_their_project(world):
    thread = await world.thread()
    await world.busy(thread, {"say": " on the albatross"})
    await eventually(lambda: hits(world, "albatross"))
    (other := world.folder / "other").mkdir()
    project = await world.call("project.add", path=str(other))
    for _ in range(3):
        await world.call("thread.new", project=project.id, agent="shell", title="albatross")
    first = await world.call("thread.search", query="albatross", project="other", limit=2)
    rest = await hits(world, "albatross", project="other", cursor=first.next_cursor)
    assert (len(first.items), len(rest)) == (2, 1)


async def test_find_is_exact_and_crosses_chunks(world):
    thread = await world.thread()
    text = "x" * 8190 + 'Say "É.*" twice: say "é.*"'
    await world.do(thread, fake_script({"tool": 'say "é.*"'}, {"say": text}))
    tool, message = (await world.call("thread.find", thread=thread, text='say "é.*"')).items
    assert (tool.count, tool.offset, message.count, message.offset) == (1, None, 2, 8190)


async def test_an_export_holds_every_item_and_no_text_breaks_its_structure(world):
    thread = await world.thread(title="<b>Fences</b>")
    await world.do(
        thread, fake_script({"tool": "cat a.md", "output": "```\n# one"}, {"say": "```py\ncut"})
    )
    await world.do(thread, "## two")
    markdown = (await world.call("thread.export", thread=thread)).text
    tokens = MarkdownIt().parse(markdown)
    headings = [
        "".join(child.content for child in inline.children)[:13]
        for opening, inline in pairwise(tokens)
        if opening.type == "heading_open" and opening.level == 0
    ]
    assert headings == ["<b>Fences</b>", "You", "Run 1: fake, ", "You", "Run 2: fake, "]

    path = world.folder / "thread.json"
    for _ in ("first", "retry"):
        await world.call("thread.export", thread=thread, format="json", path=str(path), key="k")
    exported = json.loads(path.read_text())
    assert [item["text"] for item in exported["items"]] == [
        item.text for item in await world.items(thread)
    ]
    for target, code in ((path, "conflict"), (world.folder / "no/such.md", "invalid")):
        assert (
            await refusal(world.call("thread.export", thread=thread, path=str(target)))
        ).code == code


async def test_markdown_is_found_and_quoted_as_it_is_shown(world):
    thread = await world.thread()
    answer = "## Result\nThe **rounding in `sum()`** is [fixed](a.py), 2 * 3 * 4.\n|a|b|\n|-|-|"
    await world.do(thread, fake_script({"say": answer}))
    shown = "Result The rounding in sum() is fixed, 2 * 3 * 4. a·b"
    assert (await world.call("thread.search", query="rounding")).items[0].snippet == shown
    [found] = (
        await world.call("thread.find", thread=thread, text="the rounding in sum() is")
    ).items
    [notice] = (await world.call("notice.list")).items
    assert (notice.text, notice.item) == (f"Finished. {shown}", found.item)


async def test_a_snippet_is_cut_at_words_around_the_first_match(world):
    await world.do(await world.thread(title="t"), "lorem " * 50 + "zebra " * 30_000)
    [hit] = (await world.call("thread.search", query="zebra")).items
    assert hit.snippet == "…" + "lorem " * 9 + "zebra " * 19 + "zebra…"
    assert hit.marks[0] == (55, 60)


async def test_a_match_deep_in_a_very_long_message_is_marked(world):
    thread = await world.thread(title="Long")
    await world.do(thread, "filler " * 9000 + "the Résumé ends it " + "x" * 30_000 + " 合計")
    assert await hits(world, "resum") == [("message", ["Résumé"])]
    assert await hits(world, '"resume ends" 合計 ') == [("message", ["Résumé ends"])]
    [(_, marks)] = await hits(world, "filler ")
    assert set(marks) == {"filler"}
