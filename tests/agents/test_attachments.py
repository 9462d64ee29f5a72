"""Attachments reach each real agent, through the whole engine."""

import io
import json
import re
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from tests.support.model_server import offered_tools, script
from tests.support.waiting import eventually
from treadle_engine.contracts.runs import LIVE

RED, BLUE = (200, 10, 10), (10, 10, 200)


@pytest.fixture
async def world(agent, idle_world):
    await idle_world.start()
    await idle_world.call("agent.enable", agent=agent.name)
    return idle_world


async def attach(world, thread, path):
    added = await world.call("attachment.add", thread=thread, path=str(path))
    assert (await world.call("attachment.wait", attachment=added.id)).state == "ready"
    return added.id


async def attach_picture(world, thread, colour):
    path = world.folder / "shot.png"
    Image.new("RGB", (32, 32), colour).save(path)
    return await attach(world, thread, path)


def last_request(server):
    return next(each for each in reversed(server.requests) if offered_tools(each["body"]))


def colours(request):
    images = (Image.open(io.BytesIO(data)) for data in request["images"])
    return [image.convert("RGB").getpixel((0, 0)) for image in images]


async def test_images_arrive_and_files_are_read_unasked_at_every_authority(
    world, agent, model_server
):
    subprocess.run(["git", "init", "-q", world.workspace], check=True)
    note, folder = world.folder / "my nötes.txt", world.folder / "logs"
    (folder / "deep").mkdir(parents=True)
    thread = await world.thread(agent.name)

    for number, authority in enumerate(("read-only", "ask", "edit", "full"), start=1):
        await world.call("thread.update", thread=thread, authority=authority)
        note.write_text(f"heron-{number}\n")
        (folder / "deep/run.log").write_text(f"otter-{number}\n")
        attachments = [
            await attach(world, thread, note),
            await attach(world, thread, folder),
            await attach_picture(world, thread, RED),
        ]
        told = await world.ended(await world.send(thread, "", attachments=attachments))
        assert told.status == "succeeded", told.error
        request = last_request(model_server)
        assert colours(request)[-1] == RED
        *_, file, tree, _ = map(Path, re.findall(r"^- (/.*) \(", request["text"], re.MULTILINE))
        assert (file.name, tree.name) == (note.name, folder.name)

        steps = [*agent.read_file(file), *agent.read_file(tree / "deep/run.log")]
        run = await world.send(thread, script(*steps, {"text": "Read"}))
        read = await world.until(run, lambda run: run.status == "waiting" or run.status not in LIVE)
        assert (authority, read.status, read.changes) == (authority, "succeeded", [])
        seen = json.dumps(last_request(model_server)["body"])
        assert f"heron-{number}" in seen and f"otter-{number}" in seen, authority

    assert subprocess.check_output(["git", "status", "-s", "--ignored"], cwd=world.workspace) == b""


@pytest.mark.parametrize("real_agent", ["codex"], indirect=True)
async def test_a_steer_carries_an_image(world, agent, model_server):
    thread = await world.thread(agent.name)
    run = await world.send(thread, script({"text": "Going left", "gate": "never"}))
    await eventually(lambda: model_server.reached_gate("never"))
    picture = await attach_picture(world, thread, BLUE)

    await world.send(thread, script({"text": "Seen"}), steer=True, attachments=[picture])
    assert (await world.ended(run)).answer == "Seen"
    assert colours(last_request(model_server)) == [BLUE]
