"""Implements `contracts.host_links.Links`. Its parts load when a host is first used."""

from treadle_engine.contracts.host_links import Caller, Pipe, RemoteHost
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.host.parts import Parts


class SshLinks:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def host(self, name: str, caller: Caller) -> RemoteHost:
        from treadle_engine.host.link.proxy import HostProxy

        return HostProxy(name, self.pipe, caller)

    async def pipe(self, way: SshWay, words: list[str]) -> Pipe:
        from treadle_engine.host.ssh import client, scripts

        return await client.SshPipe.open(self._parts, way, scripts.run_treadle(way, words))

    async def install(self, way: SshWay) -> None:
        from treadle_engine.host.ssh.install import install

        await install(self._parts, way)
