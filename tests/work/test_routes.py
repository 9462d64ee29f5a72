"""Routes in the engine. tests/agents takes them to real agents, and tests/desktop to a keyring."""

import pytest

from tests.support.folders import files_holding
from tests.support.world import refusal
from treadle_engine.threads.secrets import find_secret

KEY = "made-up-route-key-0123456789"
GATEWAY = {"name": "gateway", "url": "http://127.0.0.1:9/v1/", "apis": ["openai-responses"]}


async def route_blockers(world, thread):
    preflight = await world.call("thread.preflight", thread=thread)
    return [each for each in preflight.blockers if each.code != "agent_missing"]


async def test_preflight_says_which_agent_route_and_model_work_together(world, home):
    route = await world.call(
        "route.add", **GATEWAY, models=["big", "small"], key_variable="GATE_KEY"
    )
    assert route.url == "http://127.0.0.1:9"
    assert "codex" in route.agents and "gemini" not in route.agents

    gemini = await world.thread("gemini", route="gateway")
    [blocker] = await route_blockers(world, gemini)
    assert blocker.code == "route_unsupported" and "OpenAI Responses" in blocker.message
    await world.apply(blocker.other_fixes[0])
    assert await route_blockers(world, gemini) == []

    codex = await world.thread("codex", route="gateway", model="huge")
    assert [each.code for each in await route_blockers(world, codex)] == [
        "key_missing",
        "model_unsupported",
    ]
    with (home / ".profile").open("a") as profile:
        profile.write(f"\nexport GATE_KEY={KEY}\n")
    await world.call("thread.update", thread=codex, model="")
    assert await route_blockers(world, codex) == []
    preflight = await world.call("thread.preflight", thread=codex, text=f"use\n{KEY}")
    assert (preflight.model, [each.id for each in preflight.models]) == ("big", ["big", "small"])
    assert "Line 2" in preflight.blockers[-1].message and KEY not in preflight.model_dump_json()

    await world.call("route.remove", route="gateway")
    assert [each.code for each in await route_blockers(world, codex)] == ["route_unsupported"]


async def test_with_no_keyring_a_key_is_refused_and_kept_nowhere(world):
    assert not (await world.call("keyring.status")).available
    error = await refusal(world.call("route.add", **GATEWAY, secret=KEY))
    assert error.code == "keyring_unavailable" and "environment variable" in error.message
    assert (await world.call("route.list")).items == []
    assert not files_holding(world.home, KEY)


async def test_a_url_cannot_smuggle_a_key_and_a_key_does_not_follow_to_another_host(world):
    for url in (
        f"https://me:{KEY}@host",
        f"https://host/?key={KEY}",
        "host:80",
        "http://[",
        "http://h:x",
    ):
        error = await refusal(world.call("route.add", **GATEWAY | {"url": url}))
        assert error.code == "invalid" and KEY not in error.message
    await world.call("route.add", **GATEWAY, key_variable="GATE_KEY")
    assert (await refusal(world.call("route.add", **GATEWAY))).code == "conflict"
    changed = await world.call("route.add", **GATEWAY, models=["big"], replace=True)
    assert (changed.models, changed.key_variable) == (["big"], "GATE_KEY")
    moved = GATEWAY | {"url": "http://127.0.0.2:9"}
    assert (await refusal(world.call("route.add", **moved, replace=True))).code == "invalid"


async def test_a_secret_blocks_the_send_until_the_user_overrides(world):
    thread, text = await world.thread(), "Use ghp_" + "a1" * 18
    error = await refusal(world.send(thread, text))
    assert [blocker["code"] for blocker in error.blockers] == ["secret_in_message"]
    (path := world.folder / "pasted.txt").write_text(f"log\n{text}")
    pasted = [(await world.call("attachment.add", thread=thread, path=str(path))).id]
    error = await refusal(world.send(thread, "look", attachments=pasted))
    assert "Line 2 of “pasted.txt”" in error.message
    run = await world.send(thread, text, attachments=pasted, allow_secret=True)
    assert (await world.ended(run)).status == "succeeded"
    assert "ghp_" not in (await world.call("thread.show", thread=thread)).title


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("key=sk-proj-" + "Ab3" * 12, "an API key"),
        ("AKIA" + "Q7" * 8, "an AWS access key"),
        ("-----BEGIN OPENSSH PRIVATE KEY-----\n" + "b3Bl" * 8, "a private key"),
        ("AKIAIOSFODNN7EXAMPLE", None),
        ("the task-runner-for-2-very-long-Kebab-case-names-in-a-row", None),
        ("sk-spinner-with-a-very-long-class-name-indeed", None),
        ("a file that starts with -----BEGIN PRIVATE KEY----- is refused", None),
    ],
)
def test_secrets_are_told_from_text_that_resembles_them(text, kind):
    assert find_secret(text) == (kind and (kind, 1))
