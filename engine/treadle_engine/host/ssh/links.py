"""Implements `contracts.host_links.Links`."""

from treadle_engine.contracts.host_links import Caller, Pipe, RemoteHost
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.host.parts import Parts


class SshLinks:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def host(self, caller: Caller) -> RemoteHost:
        raise NotImplementedError

    async def pipe(self, way: SshWay, words: list[str]) -> Pipe:
        raise NotImplementedError

    async def install(self, way: SshWay) -> None:
        raise NotImplementedError
