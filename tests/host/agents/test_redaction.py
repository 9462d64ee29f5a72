"""A route's key stays out of events and logs, and a flood is cut off."""

import json
import logging
import random

from tests.host.agents.driver import SHELL, Events, fake_launch
from tests.support.fake_agent import fake_script
from treadle_engine.contracts import limits
from treadle_engine.contracts.agents import RouteSupport
from treadle_engine.contracts.events import TextAdded, ToolUpdated, TurnEnded
from treadle_engine.contracts.host import RouteAccess
from treadle_engine.host.agents import catalogue
from treadle_engine.host.agents.redaction import MARK, Redactor, StreamRedactor

KEY = 'sk-sk/"12345678'


def streamed(events):
    streams = StreamRedactor(Redactor(KEY))
    events = [*events, TurnEnded(outcome="succeeded")]
    return Events(safe for event in events for safe in streams.filter(event)).text()


def said(text):
    return TextAdded(item="m", channel="message", text=text)


def test_however_a_text_is_split_only_the_key_is_hidden():
    chance = random.Random(7)
    for _ in range(500):
        text = "".join(chance.choices([KEY, KEY[:3], KEY[:-1], KEY[1:], "s", " word "], k=6))
        cuts = sorted(chance.choices(range(len(text)), k=8))
        pieces = [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        assert streamed(map(said, pieces)) == text.replace(KEY, MARK)


def test_a_text_that_seemed_to_have_ended_does_not_give_the_rest_of_the_key():
    tool = ToolUpdated(item="t", status="running")
    assert streamed([said("a sk-"), tool, said(f"{KEY[3:]} b")]) == f"a sk-{MARK} b"
    assert streamed([said("a sk-"), tool, said("sk"), said("y b")]) == "a sk-sky b"


def test_a_line_is_searched_for_the_key_however_it_spells_it():
    plain = json.dumps(KEY)
    for spelling in (plain, plain.replace("/", "\\/"), plain.replace("5", "\\u0035")):
        assert json.loads(spelling) == KEY
        assert Redactor(KEY).may_be_in(spelling.encode())
    assert not Redactor(KEY).may_be_in(b'{"text": "sk-sk and more\\n"}')


def test_a_stand_in_key_leaves_ordinary_words_alone():
    assert Redactor("none").text("none of it") == "none of it"


async def test_no_way_of_echoing_the_key_reaches_an_event_or_the_log(driver, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    routes = {"openai-chat": RouteSupport(env={"KEY": "$key"})}
    profile = catalogue.profile_of(fake_launch()).model_copy(update={"routes": routes})
    monkeypatch.setattr(catalogue, "profile_of", lambda _: profile)
    route = RouteAccess(api="openai-chat", url="http://127.0.0.1:1", secret=KEY)
    agent = await driver.open(fake_launch(), route=route)
    steps = [
        *({"say": char} for char in f"is {KEY}, yes"),
        {"tool": f"curl {'x' * 185} {KEY}", "output": f"KEY={KEY}"},
        {"raw": f"debug {KEY}"},
        {"update": {"sessionUpdate": "novel", KEY: KEY}},
        # The kept end of stderr begins in the middle of the first one.
        {"exit": 1, "stderr": KEY + "." * (limits.AGENT_STDERR_CHARS - len(KEY) - 11) + KEY},
    ]
    exited = await agent.turn(fake_script(*steps))

    assert agent.events.text() == f"is {MARK}, yes"
    assert exited.message.count(MARK) == 2
    assert f"debug {MARK}" in caplog.text
    assert (
        "12345678" not in json.dumps([event.model_dump() for event in agent.events]) + caplog.text
    )


async def test_a_flood_stops_at_the_limit_with_a_mark(driver, monkeypatch):
    monkeypatch.setattr(limits, "ITEM_TEXT_CHARS", 1000)
    shell = await driver.open(SHELL, "full")
    assert (await shell.turn("yes | head -c 100000")).outcome == "succeeded"
    mark = "\n\n[Cut here: Treadle keeps the first 1,000 characters.]\n"
    assert shell.events.text() == "y\n" * 500 + mark

    await shell.turn("echo next")
    assert shell.events.text() == "next\n"
