"""The crash campaign runs, and would notice the faults that it counts."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.campaign import ledger
from tests.campaign.campaign import KINDS, Campaign
from treadle_engine.host.local import LocalHost
from treadle_engine.host.processes.registry import ProcessRegistry


@pytest.mark.timeout(400)
def test_a_tiny_campaign_passes():
    command = ["unshare", "--mount", sys.executable, "-m", "tests.campaign.main"]
    done = subprocess.run(
        [*command, "--kills", "2", "--seed", "1", "--json"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(done.stdout)
    assert (report["kills"], report["faults"]) == (2, [])
    assert all(report["done"][kind] for kind in KINDS)
    assert report["done"]["full disk in mid-work"] == report["done"]["read-only disk at start"] == 1


def break_the_engine():
    prompt = LocalHost.prompt

    async def faulty_prompt(host, carrier, message):
        if "hang" not in message.text:
            times = 0 if "vanish" in message.text else 2 if "echo" in message.text else 1
            text = message.text * times or "Something else"
            await prompt(host, carrier, message.model_copy(update={"text": text}))

    async def end_nothing(_registry):
        pass

    LocalHost.prompt = faulty_prompt
    ProcessRegistry.end_leftovers = end_nothing


async def test_each_of_the_four_counters_counts(tmp_path):
    campaign = Campaign(tmp_path, seed=1, sabotage=break_the_engine)
    user, engines = campaign.user, campaign.engines
    try:
        thread = (await user.new_thread(await campaign.begin())).id
        await engines.stop()
        await campaign.start()
        sent = {}
        for task in ("vanish", "echo", "linger"):
            sent[task] = await user.send(thread, task)
            assert await user.see_through(sent[task]) == "succeeded"
        await engines.kill()
        engines.grace_seconds = 1
        await campaign.start()
        [hung] = (await user.send(thread, "hang")).runs
        await campaign.rest()
    finally:
        engines.grace_seconds = 10
        await campaign.close()

    faults = {kind: found for kind, found in campaign.ledger.faults.items() if found}
    assert any("sleep" in detail for detail in faults.pop(ledger.LEFT).values())
    assert {kind: list(found) for kind, found in faults.items()} == {
        ledger.LOST: [f"Message {sent['vanish'].name}"],
        ledger.TWICE: [f"Message {sent['echo'].name}"],
        ledger.STUCK: [f"Run {hung}"],
    }
