"""The sheets for commit, land, push and pull request."""

from functools import partial

from treadle.ui.checks.trust import ask_to_trust
from treadle.ui.checks.wording import check_state, obstacle
from treadle.ui.kit.controls import Button, label, paragraph
from treadle.ui.kit.inert import spelled_out
from treadle.ui.kit.layouts import STRETCH, row
from treadle.ui.kit.segments import Segments
from treadle.ui.kit.switch import Switch
from treadle.ui.link import Refresher
from treadle.ui.work.act_sheet import ActSheet
from treadle.ui.work.standing import read_standing
from treadle.ui.work.wording import describe_collision, file_names
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.jobs import Job
from treadle_engine.contracts.landing import BoundToTree, Land, OpenPullRequest

_COLLISIONS_NAMED = 3


class _OnBranch(ActSheet):
    """Takes the files as they are, so it says how their checks stand."""

    @property
    def branch(self) -> str:
        return spelled_out(self.situation.work.branch or "the commit that is checked out")

    def request(self) -> BoundToTree:
        thread, work = self.situation.thread, self.situation.work
        return BoundToTree(thread=thread.id, tree=work.tree, message=self.message())

    def add_notes(self) -> None:
        if mixed := self.situation.work.with_your_edits:
            text = f"A file is committed whole, so your own edits to {file_names(mixed)} go in too."
            self.notes.addWidget(paragraph(text, "warning"))
        checks = self.situation.checks
        for check in checks.items if checks else ():
            state = check_state(check)
            if state.tone != "success":
                text = f"Check “{spelled_out(check.name)}”: {state.word}."
                self.notes.addWidget(paragraph(text, state.tone))


class CommitSheet(_OnBranch):
    verb = "Commit"

    def heading(self) -> str:
        return f"Commit on {self.branch}"

    def explanation(self) -> str:
        about = "Your own git identity, hooks and signing apply."
        if self.situation.thread.worktree:
            return about
        return f"Only this thread’s files are taken, and what else you have staged stays. {about}"

    def paths(self) -> list[str]:
        return self.situation.work.uncommitted

    async def start(self) -> Job:
        return await self._link.call(operations.THREAD_COMMIT, self.request())


class PushSheet(_OnBranch):
    verb = "Push"

    def heading(self) -> str:
        return f"Push {self.branch}"

    def explanation(self) -> str:
        first = "commits what is uncommitted, and " if self.makes_a_commit() else ""
        return f"Treadle {first}pushes the branch, with all of its commits, to its remote."

    async def start(self) -> Job:
        return await self._link.call(operations.THREAD_PUSH, self.request())


class PullRequestSheet(_OnBranch):
    verb = "Open pull request"

    def heading(self) -> str:
        return f"Open a pull request for {self.branch}"

    def explanation(self) -> str:
        return "Treadle pushes the branch, and opens the pull request with your gh."

    def add_fields(self) -> None:
        self._title = self.add_line("Title", self.situation.thread.title)
        self._title.setMaxLength(limits.NAME_CHARS)
        self._description = self.add_text("Description", "")
        self._description.setPlaceholderText("Description")
        self._description.setFixedHeight(72)
        self._draft = Switch("As a draft")
        self.body.addLayout(row(self._draft, label("As a draft"), STRETCH))

    async def start(self) -> Job:
        request = OpenPullRequest(
            **self.request().model_dump(),
            title=self._title.text().strip() or None,
            body=self._description.toPlainText(),
            draft=self._draft.isChecked(),
        )
        return await self._link.call(operations.THREAD_PULL_REQUEST, request)


class LandSheet(ActSheet):
    verb = "Land"

    @property
    def base(self) -> str:
        return spelled_out(self.situation.work.base or "the base")

    def heading(self) -> str:
        return f"Land on {self.base}"

    def explanation(self) -> str:
        return (
            f"Treadle merges this work with {self.base}, away from your checkout. "
            "A conflict or a failed check changes nothing."
        )

    def add_fields(self) -> None:
        self._squash = Segments("How to land", {False: "Merge", True: "Squash"}, False)
        self._squash.chosen.connect(self.present)
        self.body.addWidget(self._squash)
        self._checks_reader = Refresher(self._link, self, self._read_checks)
        self._link.changed.connect(self._note_change)

    def makes_a_commit(self) -> bool:
        return self._squash.value or super().makes_a_commit()

    def add_notes(self) -> None:
        self._add_checks_note()
        for collision in self.situation.work.collisions[:_COLLISIONS_NAMED]:
            text, tone = describe_collision(collision, self.situation.titles)
            self.notes.addWidget(paragraph(f"{text}.", tone))

    def _add_checks_note(self) -> None:
        if self.situation.checks is None:
            return
        config = self.situation.checks.config
        if why_not := obstacle(config):
            read = partial(
                ask_to_trust, self._link, self, self.situation.thread.project, config.host
            )
            line = row(paragraph(why_not, "warning"), Button("Read it…", read))
            line.setStretch(0, 1)
            self.notes.addLayout(line)
        elif config.checks:
            names = spelled_out(", ".join(config.checks))
            self.notes.addWidget(paragraph(f"These checks must pass on the merged files: {names}."))
        else:
            unchecked = "This project has no checks, so nothing will test the merged files."
            self.notes.addWidget(paragraph(unchecked, "warning"))

    def _note_change(self, topic: str, subject: str) -> None:
        if (topic, subject) == ("project", self.situation.thread.project):
            self._checks_reader.request()

    async def _read_checks(self) -> None:
        standing = await read_standing(self._link, self.situation.thread.id, with_work=False)
        self.situation = self.situation._replace(checks=standing.checks)
        self.present()

    async def start(self) -> Job:
        request = Land(
            thread=self.situation.thread.id,
            tree=self.situation.work.tree,
            message=self.message(),
            squash=self._squash.value,
        )
        return await self._link.call(operations.THREAD_LAND, request)
