"""The first line on a pipe. Its form never changes, so that any version can read it."""

import json
from functools import cache
from importlib import metadata
from typing import NamedTuple

MARKER = b"treadle-link "
CONTRACT = "886eeac1"
"""A digest of the commands that cross a link, with their types. A test holds it to them."""


class Build(NamedTuple):
    version: str
    contract: str

    def named_beside(self, other: "Build") -> str:
        if self.version == other.version:
            return f"{self.version} (build {self.contract})"
        return self.version


@cache
def this_build() -> Build:
    return Build(metadata.version("treadle"), CONTRACT)


def greeting_line(identity: str) -> bytes:
    return MARKER + json.dumps({**this_build()._asdict(), "identity": identity}).encode()


def read_greeting(line: bytes) -> tuple[Build, str] | None:
    """The build and the identity. None for whatever else a login profile prints."""
    _, marker, body = line.rpartition(MARKER)
    try:
        said = json.loads(body) if marker else {}
        return Build(str(said["version"]), str(said["contract"])), str(said["identity"])
    except (ValueError, KeyError, TypeError):
        return None
