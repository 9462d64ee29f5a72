"""A repository as a project, with Shell threads in worktrees."""

from pathlib import Path

from tests.support.repositories import git, make_repository
from treadle_engine.contracts.jobs import UNFINISHED


class Project:
    def __init__(self, world):
        self.world = world
        self.root = world.workspace
        self.id = None

    async def make(self, files, *, config=None, init=()):
        """`config` is the text of a trusted `.treadle.toml`."""
        make_repository(self.root, files | ({".treadle.toml": config} if config else {}), init=init)
        await self.add(trusted=bool(config))

    async def add(self, *, trusted=False):
        self.id = (await self.world.call("project.add", path=str(self.world.workspace))).id
        if trusted:
            await self.world.call("project.trust", project=self.id, on_demand=True)

    async def thread(self, command, *, title="Change it", worktree=True, **choice):
        thread = await self.world.thread(
            "shell", authority="full", title=title, worktree=worktree, **choice
        )
        await self.run(thread, command)
        return thread

    async def run(self, thread, command):
        run = await self.world.do(thread, command)
        assert run.status == "succeeded", run

    async def folder(self, thread):
        return Path((await self.world.call("thread.preflight", thread=thread)).workspace.path)

    async def work(self, thread):
        return await self.world.call("thread.work", thread=thread)

    async def collisions(self):
        return (await self.world.call("project.collisions", project=self.id)).items

    async def ended(self, job):
        job = await self.world.call("job.wait", job=job.id)
        assert job.status not in UNFINISHED, job
        return job

    async def act(self, name, thread, **options):
        return await self.ended(await self.world.call(f"thread.{name}", thread=thread, **options))

    async def landed(self, thread, **options):
        job = await self.act("land", thread, **options)
        assert job.status == "succeeded", job.summary
        return job

    async def take(self, job, offer):
        return await self.world.call("job.take_offer", job=job.id, offer=offer)

    async def output(self, job):
        return (await self.world.call("job.output", job=job.id)).text

    def git(self, *arguments):
        return git(self.root, *arguments)

    def hook(self, name, script):
        return program(self.root / ".git" / "hooks" / name, script)


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path
