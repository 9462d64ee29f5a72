"""A repository on another machine, driven through the operations."""

from tests.support.waiting import eventually


class Source:
    """It is its project's second source."""

    def __init__(self, world, machine):
        self.world, self.machine = world, machine
        self.folder = machine.here(machine.workspace)
        self.project = None

    def git(self, *words):
        return self.machine.run("git", *words, cwd=self.machine.workspace).strip()

    async def make(self, config, **files):
        for name, text in {".treadle.toml": config, **files}.items():
            (self.folder / name).write_text(text)
        self.machine.here(self.machine.home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        )
        await self.machine.enrol(self.world)
        self.project = (await self.world.call("project.add", path=str(self.world.workspace))).id
        await self.call("source.add", path=str(self.machine.workspace))
        await self.call("project.commit_all")

    async def call(self, operation, **fields):
        return await self.world.call(operation, project=self.project, host="box", **fields)

    async def thread(self):
        return (await self.call("thread.new", agent="shell", authority="full", worktree=True)).id

    async def workspace(self, thread):
        return self.machine.here((await self.world.call("thread.show", thread=thread)).workspace)

    async def job(self, job, condition=lambda job: job.ended_at):
        seen = []

        async def holds():
            seen[:] = [await self.world.call("job.wait", job=job, timeout=0)]
            return seen[0] if condition(seen[0]) else None

        return await eventually(holds, describe=lambda: seen)

    async def checks(self, thread):
        async def ended():
            found = await self.world.call("thread.checks", thread=thread)
            busy = any(each.status in ("queued", "running") for each in found.items)
            return None if busy else found.items

        return await eventually(ended)
