"""One run of npm or pip, which fills a folder with an agent's package."""

import asyncio
import json
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from treadle_engine.contracts.agents import Package
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.host.processes.registry import ProcessRegistry
from treadle_engine.host.processes.tree import MARKER_VARIABLE

_LOG_BYTES = 8 * 1024
_NPM_OPTIONS = (
    # Otherwise npm only warns of an old Node.js, and the agent fails in some obscure way later.
    "--engine-strict",
    # The user's own settings must not move the package, or leave out its native program.
    "--global=false",
    "--include=optional",
    "--bin-links",
    "--no-audit",
    "--no-fund",
    "--no-update-notifier",
    "--no-color",
    "--loglevel=http",
    "--fetch-retries=1",
    "--fetch-retry-mintimeout=500",
)
_PIP_OPTIONS = ("--no-input", "--no-user", "--disable-pip-version-check", "--retries=1")
_PYTHONS = ("python3", *(f"python3.{minor}" for minor in range(16, 8, -1)), "python")
_NODE_NEEDED = re.compile(
    r'Required: \{[^}]*"node":"([^"]+)".*?Actual: [^}]*"node":"v?([^"]+)"', re.S
)
_CAUSES = {
    "ENOSPC|No space left": "The disk is full. Free some space, then try again.",
    "ensurepip is not": "Python lacks its venv module. Install python3-venv, then try again.",
    "code \\w*CERT|CERTIFICATE_VERIFY": "The package registry's certificate is not trusted.",
    "code (ENOTFOUND|EAI_AGAIN|ECONN|ENETUNREACH|ETIMEDOUT)|connection broken by": (
        "The package registry could not be reached. Check the network, then try again."
    ),
    "code E40[13]": "The package registry refused access. Check your sign-in to it.",
    "code (E404|ETARGET)|No matching distribution": (
        "The package registry does not have this version, or something that it needs."
    ),
}


class Installer:
    def __init__(
        self, registry: ProcessRegistry, title: str, package: Package, folder: Path
    ) -> None:
        self.package = package
        self.folder = folder
        self.step = "Getting ready"
        self._registry = registry
        self._title = title
        self._log = folder / "install.log"

    async def install(self, env: Mapping[str, str]) -> Path:
        """Returns the folder that holds the package's programs."""
        self.folder.mkdir(mode=0o700, parents=True)
        if self.package.registry == "npm":
            return await self._with_npm(env)
        return await self._with_pip(env)

    def log(self) -> str:
        with suppress(OSError), self._log.open("rb") as file:
            file.seek(max(0, self._log.stat().st_size - _LOG_BYTES))
            return file.read().decode(errors="replace")
        return ""

    def bytes_written(self) -> int:
        total = 0
        for folder, _, names in os.walk(self.folder):
            for name in names:
                # The installer moves files while they are counted.
                with suppress(OSError):
                    total += os.lstat(f"{folder}/{name}").st_size
        return total

    def failure(self, cause: str) -> TreadleError:
        return TreadleError(Code.INSTALL_FAILED, f"{self._title} was not installed. {cause}")

    async def _with_npm(self, env: Mapping[str, str]) -> Path:
        npm = shutil.which("npm", path=env["PATH"])
        if npm is None:
            raise self.failure("It needs npm. Install Node.js, which has it, then try again.")
        self.step = f"Downloading {self.package.name} {self.package.version}"
        pin = f"{self.package.name}@{self.package.version}"
        # OpenCode's script puts its program in place, and npm wants such scripts to be named.
        manifest = {"private": True, "allowScripts": {self.package.name: True}}
        (self.folder / "package.json").write_text(json.dumps(manifest))
        await self._must(env, npm, "install", f"--prefix={self.folder}", *_NPM_OPTIONS, pin)
        return self.folder / "node_modules/.bin"

    async def _with_pip(self, env: Mapping[str, str]) -> Path:
        self.step = "Making a Python environment"
        venv = self.folder / "venv"
        await self._must(env, await self._find_python(env), "-m", "venv", str(venv))
        self.step = f"Downloading {self.package.name} {self.package.version}"
        pin = f"{self.package.name}=={self.package.version}"
        await self._must(env, str(venv / "bin/python"), "-m", "pip", "install", *_PIP_OPTIONS, pin)
        return venv / "bin"

    async def _find_python(self, env: Mapping[str, str]) -> str:
        oldest = self.package.oldest_python
        check = f"import sys; sys.exit(sys.version_info < {oldest})"
        for name in _PYTHONS:
            python = shutil.which(name, path=env["PATH"])
            if python and await self._run(env, python, "-c", check) == 0:
                return python
        version = ".".join(map(str, oldest))
        raise self.failure(f"It needs Python {version} or newer. Install that, then try again.")

    async def _must(self, env: Mapping[str, str], *command: str) -> None:
        if await self._run(env, *command) != 0:
            raise self.failure(_cause(self.log()))

    async def _run(self, env: Mapping[str, str], *command: str) -> int:
        tree = self._registry.new_tree()
        process = None
        try:
            with self._log.open("ab") as log:
                process = await asyncio.create_subprocess_exec(
                    *command,
                    cwd=self.folder,
                    env={**env, MARKER_VARIABLE: tree.marker},
                    stdin=asyncio.subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            self._registry.record_root(tree, process.pid)
            return await process.wait()
        finally:
            await asyncio.to_thread(tree.end)
            self._registry.forget(tree)
            if process is not None:
                await process.wait()


def _cause(log: str) -> str:
    if "code EBADENGINE" in log and (versions := _NODE_NEEDED.search(log)):
        needed, found = versions.groups()
        needed = re.sub(r"^>=\s*(\d+(\.[1-9]\d*)?)[.0]*$", r"\1 or newer", needed)
        return f"It needs Node.js {needed}, and yours is {found}. Update Node.js, then try again."
    for pattern, cause in _CAUSES.items():
        if re.search(pattern, log):
            return cause
    return "The installer failed. Its output ends:\n" + "\n".join(log.strip().splitlines()[-8:])
