"""The work that goes through git. Each `once` says whether its piece went the whole way."""

import asyncio
from pathlib import Path

from tests.campaign.ledger import OTHER, WORK
from tests.support.repositories import git, make_repository, write
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.jobs import UNFINISHED

# A landing changes all of these, so one that is torn leaves them unequal.
LANDED = ("first", "middle/file", "zzz")
UNSAVED = {"mine": "The user's unsaved edit\n", "untracked": "The user's notes\n"}
_LOOK_SECONDS = 0.2


class Worktree:
    """A project of its own, with one thread in a worktree."""

    def __init__(self, user, root, *, has_checks=False):
        self.user, self.ledger = user, user.ledger
        self.root, self.has_checks = root, has_checks
        self.thread = self.environment = self.folder = None

    async def make(self):
        files = dict.fromkeys([*LANDED, "mine"], "")
        checks = {".treadle.toml": "[checks]\nthere = 'test -e first'\n"} if self.has_checks else {}
        make_repository(self.root, files | checks)
        write(self.root, UNSAVED)
        project = await self.user.call("project.add", path=str(self.root))
        if self.has_checks:
            await self.user.call("project.trust", project=project.id, on_demand=True)
        thread = await self.user.new_thread(project.id, title="Work", worktree=True)
        self.thread, self.environment = thread.id, thread.environment
        await self.until_ready(self.user.disk_troubles)
        return self

    async def until_ready(self, mark):
        subject = f"The worktree of {self.thread}"
        while True:
            shown = await self.user.call("thread.show", thread=self.thread)
            if shown.workspace_state == "ready":
                break
            job = await self.last_job("worktree")
            self.user.awaited[subject] = f"is {shown.workspace_state}. Its last job: {job!r}"
            if job and job.status in UNFINISHED:
                await self.user.call("job.wait", job=job.id)
            elif job and "retry" in job.offers:
                self.require_excuse(job, mark)
                await self.user.call("job.take_offer", job=job.id, offer="retry")
            else:
                await asyncio.sleep(_LOOK_SECONDS)
        self.user.awaited.pop(subject, None)
        self.folder = Path(shown.workspace)

    async def last_job(self, kind):
        jobs = (await self.user.call("job.list", thread=self.thread, limit=10)).items
        return next((job for job in jobs if job.kind == kind), None)

    async def ended(self, job):
        while job.status in UNFINISHED:
            self.user.awaited[f"Job {job.id}"] = f"is {job.status}: {job.summary}"
            job = await self.user.call("job.wait", job=job.id, timeout=1)
        self.user.awaited.pop(f"Job {job.id}", None)
        return job

    def require_excuse(self, job, mark):
        """A kill is none: the next start takes the job up."""
        self.ledger.seen["jobs that the disk failed"] += 1
        if not self.user.had_trouble_since(mark):
            raise AssertionError(f"Job {job.id} {job.status}: {job.summary}")


class Base(Worktree):
    """`old` is what the base's files hold, and `new` what is being landed."""

    old = new = ""

    async def land(self):
        user, mark = self.user, self.user.disk_troubles
        await user.wait_for_disk()
        name = user.new_name("work")
        self.new = f"{self.old}{name}\n"
        write(self.folder, dict.fromkeys(LANDED, self.new))
        if user.random.random() < 0.5:
            git(self.root, "commit", "--allow-empty", "-m", "The user's own")
        before, squash = git(self.root, "rev-parse", "main"), user.random.random() < 0.5
        job = await self.ended(await user.call("thread.land", thread=self.thread, squash=squash))
        while job.status != "succeeded":
            if half_done := await user.actions(self.thread, "recover_landing"):
                self.ledger.note(f"half done: {half_done[0].detail}")
                self.ledger.seen["landings finished at the user's word"] += 1
                await user.call("action.resolve", action=half_done[0].id, option="finish")
                job = await self.ended(await self.last_job("land"))
                continue
            self.require_excuse(job, mark)
            self.require_checkout(self.root, self.old, f"after it failed: {job.summary}")
            await user.wait_for_disk()
            job = await self.ended(await user.call("thread.land", thread=self.thread))
        self.old = self.new
        git(self.root, "merge-base", "--is-ancestor", before, "main")
        self.require_whole()
        for folder in (self.root, self.folder):
            self.require_checkout(folder, self.new, f"after job {job.id}: {job.summary}")

    def require_whole(self):
        """At any moment."""
        held = git(self.root, "show", *(f"main:{name}" for name in LANDED))
        if held not in [(text * len(LANDED)).removesuffix("\n") for text in (self.old, self.new)]:
            self.ledger.fault(WORK, f"main in {self.root}", "is neither as it was nor landed")
        if any((self.root / name).read_text() != text for name, text in UNSAVED.items()):
            self.ledger.fault(WORK, f"The user's files in {self.root}", "have changed")

    def require_checkout(self, folder, text, when):
        status = git(folder, "--no-optional-locks", "status", "--porcelain")
        usual = " M mine\n?? untracked" if folder == self.root else ""
        if status != usual or any((folder / name).read_text() != text for name in LANDED):
            self.ledger.fault(WORK, str(folder), f"has the wrong files, {status!r}, {when}")


class Landings:
    def __init__(self, user, plain, checked):
        self._random = user.random
        self.bases = (plain, checked)

    async def once(self):
        # One with checks takes many more lives of an engine.
        [base] = self._random.choices(self.bases, weights=(4, 1))
        await base.land()
        return True


class Archives(Worktree):
    """Work of every kind goes into a save, loses its folder, and must come back."""

    async def once(self):
        user, mark = self.user, self.user.disk_troubles
        await user.wait_for_disk()
        work = self._leave_work(user.new_name("work"))
        await user.call("thread.archive", thread=self.thread)
        await self._remove()
        if self.folder.exists():
            self.ledger.fault(OTHER, str(self.folder), "is still there, though it was removed")
        await user.call("thread.unarchive", thread=self.thread)
        await self.until_ready(mark)
        if (found := self._work()) != work:
            self.ledger.fault(WORK, str(self.folder), f"held {work}, and came back as {found}")
        return True

    async def _remove(self):
        while True:
            try:
                return await self.user.call("environment.remove", environment=self.environment)
            except TreadleError as error:
                if error.code != Code.CONFLICT or "in a moment" not in error.message:
                    raise
                await asyncio.sleep(_LOOK_SECONDS)

    def _leave_work(self, name):
        write(self.folder, {"first": f"committed {name}"})
        git(self.folder, "commit", "--all", "-m", name)
        write(self.folder, {"zzz": f"staged {name}"})
        git(self.folder, "add", "zzz")
        write(self.folder, {"zzz": f"edited {name}", "untracked": name})
        return self._work()

    def _work(self):
        status = git(self.folder, "--no-optional-locks", "status", "--porcelain=v2", "--branch")
        return status, [(self.folder / name).read_text() for name in (*LANDED, "untracked")]
