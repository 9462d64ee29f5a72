"""The routes of a real engine."""

import asyncio
import io
import json
import re
from pathlib import Path
from typing import get_args

import aiohttp
import pytest

from treadle_engine.api.refusals import STATUSES
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.operations import OPERATIONS
from treadle_engine.contracts.system import Topic

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
ROUTES = [
    ("POST", "/v1/engine.shutdown", {}),
    ("GET", "/v1/openapi.json", {}),
    ("GET", "/v1/feed", UPGRADE),
]


async def refusal(request):
    async with request as response:
        error = (await response.json())["error"]
    assert error["message"]
    return response.status, error["code"]


async def goes_on(http):
    async with http.post("/v1/engine.status") as response:
        return (await response.json())["running"]


async def raw_exchange(endpoint, request):
    reader, writer = await asyncio.open_connection("127.0.0.1", endpoint.url.rpartition(":")[2])
    writer.write(request)
    head = await reader.readuntil(b"\r\n\r\n")
    body = await reader.readexactly(int(re.search(rb"Content-Length: (\d+)", head)[1]))
    writer.close()
    return int(head.split()[1]), json.loads(body)["error"]


async def test_the_endpoint_is_private_and_on_loopback(endpoint, data):
    assert endpoint.url.startswith("http://127.0.0.1:")
    assert (data / "endpoint.json").stat().st_mode & 0o777 == 0o600


async def test_every_route_needs_the_token(endpoint, http):
    async with aiohttp.ClientSession(endpoint.url) as stranger:
        for offered in (None, "Bearer", "Bearer wrong", "Bearer é", f"Basic {endpoint.token}"):
            for method, path, headers in ROUTES:
                headers = headers | ({"Authorization": offered} if offered else {})
                request = stranger.request(method, path, headers=headers)
                assert await refusal(request) == (401, "unauthenticated")
    assert await goes_on(http)


async def test_a_browser_is_refused_even_with_the_token(endpoint, http):
    for sign in ({"Origin": endpoint.url}, {"Origin": "null"}, {"Host": "example.test"}):
        for method, path, headers in ROUTES:
            assert await refusal(http.request(method, path, headers=headers | sign)) == (
                403,
                "denied",
            )
    assert await goes_on(http)


async def test_malformed_bodies_are_refused(http):
    for body in (
        b"{",
        b"[]",
        b"null",
        b'{"limit": "many"}',
        b'{"limit": 1e999}',
        b'{"actor": "someone else"}',
        b'{"cursor": "\xff"}',
        b'{"cursor": "\\ud800"}',
    ):
        assert await refusal(http.post("/v1/thread.list", data=body)) == (400, "invalid")
    deep = b'{"cursor": ' + b"[" * 100_000 + b"]" * 100_000 + b"}"
    assert await refusal(http.post("/v1/thread.list", data=deep)) == (413, "limit")
    assert await goes_on(http)


async def test_wrong_routes_and_methods_are_refused(http):
    assert await refusal(http.post("/v1/thread.explode")) == (404, "not_found")
    assert await refusal(http.get("/")) == (404, "not_found")
    assert await refusal(http.get("/v1/thread.list")) == (405, "invalid")
    assert await refusal(http.post("/v1/feed")) == (405, "invalid")
    assert await refusal(http.get("/v1/feed")) == (400, "invalid")
    assert await refusal(http.get("/v1/feed?cursor=x", headers=UPGRADE)) == (400, "invalid")
    assert await refusal(http.post("/v1/thread.show", json={"thread": "x"})) == (404, "not_found")


async def test_what_is_not_http_gets_a_refusal_too(endpoint, http):
    status, error = await raw_exchange(endpoint, b"hello\r\n\r\n")
    assert (status, error["code"]) == (400, "invalid")
    assert await goes_on(http)


async def test_an_oversized_body_is_refused_before_it_is_sent(endpoint):
    head = (
        f"POST /v1/thread.send HTTP/1.1\r\nHost: {endpoint.url.removeprefix('http://')}\r\n"
        f"Authorization: Bearer {endpoint.token}\r\nContent-Length: {2**40}\r\n\r\n"
    )
    status, error = await raw_exchange(endpoint, head.encode())
    assert (status, error["code"]) == (413, "limit")
    assert "8 MiB" in error["message"]


@pytest.mark.parametrize("options", [{}, {"chunked": True}, {"expect100": True}])
async def test_a_body_may_reach_the_limit_and_no_more(http, options):
    def post(size):
        return http.post("/v1/engine.status", data=io.BytesIO(b"{}".ljust(size)), **options)

    async with post(limits.REQUEST_BYTES) as response:
        assert response.status == 200
    assert await refusal(post(limits.REQUEST_BYTES + 1)) == (413, "limit")


async def test_the_openapi_document_describes_every_operation(http):
    async with http.get("/v1/openapi.json") as response:
        text = await response.text()
    document = json.loads(text)

    assert document["openapi"] == "3.1.0"
    routes = {f"/v1/{name}" for name in [*OPERATIONS, "feed", "openapi.json"]}
    assert document["paths"].keys() == routes
    for section, name in re.findall(r'"#/components/(\w+)/([^"]+)"', text):
        assert name in document["components"][section]
    send = document["paths"]["/v1/thread.send"]["post"]["requestBody"]["content"]
    name = send["application/json"]["schema"]["$ref"].rpartition("/")[2]
    schema = document["components"]["schemas"][name]
    assert schema["required"] == ["thread", "text"]
    assert "live turn" in schema["properties"]["steer"]["description"]
    assert "Idempotency" in schema["properties"]["key"]["description"]


def test_the_manual_has_every_code_status_and_topic():
    pages = {page.stem: page.read_text() for page in Path(__file__).parents[2].glob("docs/*.md")}
    explained = pages["api"] + pages["relay"] + pages["hosts"]
    assert [code for code in Code if f"`{code}`" not in explained] == []
    assert [topic for topic in get_args(Topic) if f"`{topic}`" not in pages["api"]] == []
    for code, status in STATUSES.items():
        assert re.search(rf"\| {status.value} \|.*`{code}`", pages["api"]), code


async def test_the_feed_follows_commits_and_resumes_from_a_cursor(http, tmp_path):
    async def next_project(feed):
        while True:
            for entry in (await feed.receive_json())["items"]:
                if entry["topic"] == "project":
                    return entry["id"]

    async with http.ws_connect("/v1/feed") as feed:
        start = await feed.receive_json()
        assert start["items"] == []
        async with http.post("/v1/project.add", json={"path": str(tmp_path)}) as response:
            project = (await response.json())["id"]
        assert await next_project(feed) == project

    async with http.ws_connect(f"/v1/feed?cursor={start['cursor']}") as feed:
        assert await next_project(feed) == project
