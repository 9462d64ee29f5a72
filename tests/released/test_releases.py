"""Programs written against a release keep working, and its data opens whole."""

import copy
import json
import shutil

import pytest

from tests.released import breaks
from tests.released.place import RELEASES, run_in_place
from tests.released.surfaces import SURFACES

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def kept(release, name):
    return json.loads((release / f"{name}.json").read_text())


@each_release
@pytest.mark.parametrize("surface", SURFACES)
def test_all_that_a_release_offered_is_still_there(release, surface):
    assert list(breaks.IN_SURFACE[surface](kept(release, surface), SURFACES[surface]())) == []


@each_release
def test_a_releases_store_opens_whole_and_work_goes_on(release, tmp_path):
    shutil.unpack_archive(release / "store.tar.xz", tmp_path)
    found = json.loads(run_in_place(tmp_path, "tests.released.reading", release / "store.json"))

    calls = kept(release, "store")["calls"]
    for replies in (found["opened"], found["rebuilt"]):
        differences = [
            difference
            for call, reply in zip(calls, replies, strict=True)
            for difference in breaks.in_reply(call["operation"], call["reply"], reply)
        ]
        assert not differences, "\n".join(differences)
    went_on = found["went_on"]
    assert went_on["status"] == "succeeded"
    assert "first" in went_on["answer"] and "more" in went_on["diff"]


def model(document, name):
    return document["components"]["schemas"][name]


def request_of(document, name):
    body = document["paths"][f"/v1/{name}"]["post"]["requestBody"]["content"]["application/json"]
    return model(document, body["schema"]["$ref"].rpartition("/")[2])


def send_text(document):
    return request_of(document, "thread.send")["properties"]["text"]


def options_of(surface, command):
    return surface["commands"][command]["options"]


NULLABLE = {"anyOf": [{"type": "string"}, {"type": "null"}]}
BREAKING = [
    ("openapi", lambda new: new["paths"].pop("/v1/run.show"), "/v1/run.show is gone"),
    ("openapi", lambda new: model(new, "Run")["properties"].pop("answer"), "answer is gone"),
    ("openapi", lambda new: model(new, "Run")["properties"].update(id=NULLABLE), "may now be null"),
    ("openapi", lambda new: send_text(new).update(type="integer"), "no longer be string"),
    ("openapi", lambda new: send_text(new).update(maxLength=5), "lower maxLength"),
    ("openapi", lambda new: request_of(new, "thread.send")["required"].append("steer"), "required"),
    ("tools", lambda new: new["thread_send"]["properties"]["intent"]["enum"].pop(), "lost values"),
    ("commands", lambda new: new["commands"].pop("treadle thread list"), "list is gone"),
    ("commands", lambda new: options_of(new, "treadle do").pop("--agent"), "--agent is gone"),
    ("commands", lambda new: new["exit_codes"].update(failed=99), "exit code for failed"),
    ("python", lambda new: new["treadle_engine.serve"].insert(0, "port="), "serve takes"),
    ("python", lambda new: new["treadle_engine.serve"].append("port"), "serve takes"),
]


@pytest.mark.parametrize(("surface", "change", "told"), BREAKING)
def test_a_break_is_told(surface, change, told):
    old = kept(RELEASES[0], surface)
    new = copy.deepcopy(old)
    change(new)
    assert told in next(breaks.IN_SURFACE[surface](old, new))


def test_an_addition_is_no_break():
    old = kept(RELEASES[0], "openapi")
    new = copy.deepcopy(old)
    model(new, "Run")["properties"]["mood"] = NULLABLE
    request_of(new, "thread.send")["properties"] |= {"mood": NULLABLE, "text": NULLABLE}
    assert list(breaks.in_openapi(old, new)) == []
