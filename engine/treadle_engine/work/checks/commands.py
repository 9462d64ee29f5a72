"""Runs a job's shell command on its host, to its end or to its time limit."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from treadle_engine.contracts import limits
from treadle_engine.contracts.host import Host
from treadle_engine.work.reach import if_in_reach, until_back, until_lost, without_waiting

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

# What a command has left at least after an outage, to hand over what it did meanwhile.
_CATCH_UP_SECONDS = 30


class Commands:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._followed: set[str] = set()
        work.hosts.on_connected.append(self._end_strays)

    async def execute(self, job: str, folder: str, command: str, seconds: float) -> int | None:
        """The exit code, or None when it was ended at its time limit."""
        work, name = self._work, self._work.jobs.host_of(job)
        # Connecting ends whatever an earlier engine left running for this job.
        await until_back(work.store, work.hosts, name)
        host = work.hosts.of(name).checks
        self._followed.add(job)
        try:
            await host.start(job, folder, command)
            return await self._follow_within(job, name, seconds)
        finally:
            self._followed.discard(job)
            with without_waiting(), if_in_reach():
                await host.end(job)

    async def _follow_within(self, job: str, host: str, seconds: float) -> int | None:
        reading = asyncio.create_task(self._follow(job, host))
        timing = asyncio.create_task(self._spend(host, seconds))
        try:
            await asyncio.wait([reading, timing], return_when=asyncio.FIRST_COMPLETED)
            if reading.done():
                return reading.result()
            timing.result()
        finally:
            reading.cancel()
            timing.cancel()
            await asyncio.gather(reading, timing, return_exceptions=True)
        self._work.jobs.write(job, f"\n[Stopped at the time limit of {spoken(seconds)}.]\n")
        return None

    async def _follow(self, job: str, host: str) -> int:
        while True:
            output = await self._work.hosts.of(host).checks.read(job)
            self._work.jobs.write(job, output.text)
            if output.exit_code is not None:
                return output.exit_code
            # However much it prints, the engine has time for other work.
            await asyncio.sleep(limits.COALESCE_SECONDS)

    async def _spend(self, host: str, seconds: float) -> None:
        """Only time with the host in reach counts."""
        store, hosts, clock = self._work.store, self._work.hosts, asyncio.get_running_loop().time
        left = seconds
        while not hosts.is_revoked(host):
            deadline = clock() + left
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    await until_lost(store, hosts, host)
            if hosts.is_online(host) and await _answers(hosts.of(host)):
                return
            left = max(deadline - clock(), min(seconds, _CATCH_UP_SECONDS))
            await until_back(store, hosts, host)
        hosts.require(host)

    async def _end_strays(self, name: str, host: Host) -> None:
        """Those whose job was stopped, or whose engine ended, while the host was out of reach."""
        for job in await host.checks.under_way():
            if job not in self._followed:
                await host.checks.end(job)


async def _answers(host: Host) -> bool:
    """A link can be dead for a while before anybody knows."""
    with without_waiting(), if_in_reach():
        await host.checks.under_way()
        return True
    return False


def spoken(seconds: float) -> str:
    return f"{seconds:g} s" if seconds % 60 else f"{seconds / 60:g} min"
