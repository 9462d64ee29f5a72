"""The installed agents of one host.

Each install fills a new folder under `packages`, and counts once a link to its program is renamed
into `bin`. The folder itself cannot be renamed, because a Python environment knows its own path.
"""

import asyncio
import shutil
import uuid
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts.agents import Installation
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.host.agents.catalogue import catalogue
from treadle_engine.host.agents.programs import without_our_python
from treadle_engine.host.installs.installer import Installer
from treadle_engine.host.login_environment import LoginEnvironment
from treadle_engine.host.processes.registry import ProcessRegistry


class Installs:
    def __init__(
        self, programs: Path, registry: ProcessRegistry, environment: LoginEnvironment
    ) -> None:
        self._programs = programs
        self._packages = programs.with_name("packages")
        self._registry = registry
        self._environment = environment
        self._running: dict[str, tuple[Installer, asyncio.Task[None]]] = {}
        self._ended: dict[str, Installation] = {}

    async def install(self, name: str) -> None:
        profile = next((profile for profile in catalogue() if profile.name == name), None)
        if profile is None or profile.package is None:
            raise TreadleError(Code.UNSUPPORTED, f"Treadle knows no package for “{name}”.")
        if name in self._running:
            raise TreadleError(Code.CONFLICT, f"{profile.title} is being installed already.")
        folder = self._packages / f"{name}-{uuid.uuid4().hex[:8]}"
        installer = Installer(self._registry, profile.title, profile.package, folder)
        task = asyncio.create_task(self._install(name, installer, profile.command[0]))
        self._running[name] = (installer, task)
        try:
            await task
        finally:
            del self._running[name]

    async def installation(self, name: str) -> Installation:
        if name not in self._running:
            return self._ended.get(name, Installation(running=False))
        return await asyncio.to_thread(_progress, self._running[name][0])

    async def remove_unused(self) -> None:
        """What a crash left, or a later install replaced. For when no agent runs."""
        await asyncio.to_thread(self._remove_unused)

    async def close(self) -> None:
        tasks = [task for _, task in self._running.values()]
        for task in tasks:
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _install(self, name: str, installer: Installer, program: str) -> None:
        installed = False
        try:
            async with asyncio.timeout(limits.INSTALL_SECONDS):
                # The user may just have installed Node.js, as the last failure advised.
                await self._environment.reload()
                env = without_our_python(await self._environment.complete())
                target = await installer.install(env) / program
            if not target.is_file():
                raise installer.failure(f"Its package has no program “{program}”.")
            self._publish(installer.folder, target)
            installed = True
        except TimeoutError:
            minutes = limits.INSTALL_SECONDS // 60
            raise installer.failure(f"It took over {minutes} minutes, so it was ended.") from None
        except OSError as error:
            raise installer.failure(str(error)) from error
        finally:
            step = "Installed" if installed else "Not installed"
            self._ended[name] = Installation(running=False, step=step, log=installer.log())
            if not installed:
                await asyncio.to_thread(shutil.rmtree, installer.folder, ignore_errors=True)

    def _publish(self, folder: Path, target: Path) -> None:
        self._programs.mkdir(exist_ok=True)
        link = folder / "link"
        link.symlink_to(".." / target.relative_to(self._packages.parent))
        link.replace(self._programs / target.name)

    def _remove_unused(self) -> None:
        used = {part for link in self._programs.glob("*") for part in link.resolve().parts}
        for folder in self._packages.glob("*"):
            if folder.name not in used:
                shutil.rmtree(folder, ignore_errors=True)


def _progress(installer: Installer) -> Installation:
    written, megabytes = installer.bytes_written(), installer.package.megabytes
    return Installation(
        running=True,
        step=installer.step,
        bytes_written=written,
        expected_bytes=max(written, megabytes * 10**6) if megabytes else None,
        log=installer.log(),
    )
