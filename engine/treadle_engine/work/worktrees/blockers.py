"""What keeps a thread from working in its worktree, and the ways out."""

from typing import TYPE_CHECKING, NamedTuple

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.checks import CONFIG_FILE, ProjectConfig
from treadle_engine.contracts.errors import OUT_OF_REACH, Code, TreadleError
from treadle_engine.contracts.jobs import Job, JobOffer
from treadle_engine.contracts.preflight import Finding, Fix
from treadle_engine.store.tables import EnvironmentRow, ThreadRow
from treadle_engine.store.transaction import Reader
from treadle_engine.work.findings import CHECK_AGAIN, call_fix, workspace_missing
from treadle_engine.work.projects import first_source, source_on
from treadle_engine.work.worktrees.rows import Worktree

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

# These can be seen in advance, and a job that one stopped starts again once it is gone.
OBSTACLES = (Code.NO_COMMITS, Code.CONFIG_INVALID, Code.PROJECT_UNTRUSTED, Code.WORKSPACE_MISSING)


class Obstacle(NamedTuple):
    problem: Problem
    stops_setup: bool
    """And not the making of the folder, so that skipping the setup gets past it."""


async def needs_folder(work: "Workshop", worktree: Worktree) -> bool:
    if worktree.row.folder != "whole":
        return True
    return not all(await work.hosts.of(worktree.place.host).folders_exist([worktree.row.root]))


async def find_obstacle(work: "Workshop", worktree: Worktree) -> Obstacle | None:
    can_be_made = False
    try:
        if await needs_folder(work, worktree):
            await find_start(work, worktree)
        can_be_made = True
        if worktree.row.setup == "due":
            setup_command(await work.checks.config(worktree.place.project, worktree.place.host))
    except TreadleError as error:
        if error.code in OUT_OF_REACH:
            raise
        return Obstacle(Problem.of(error), stops_setup=can_be_made)
    return None


async def find_start(work: "Workshop", worktree: Worktree) -> str:
    """The commit to make the folder at. Refuses when it cannot be made."""
    place, row, checkout, _ = worktree
    host, source = work.hosts.of(place.host).worktrees, checkout.source
    await host.check_include_file(source)
    commit = (
        row.saved_head
        or (place.branch and await host.start_of(source, place.branch))
        or row.start
        or await host.start_of(source, place.base)
    )
    if commit:
        return commit
    raise await why_no_start(work, source_on(work.store.db, place.project, place.host), place.base)


async def why_no_start(work: "Workshop", source: EnvironmentRow, base: str | None) -> TreadleError:
    repository = await work.hosts.of(source.host).worktrees.repository(source.path)
    if not repository.exists:
        cause = f"{source.path} is not a git repository"
    elif not repository.branches:
        cause = "the repository has no commit yet"
    elif base and base not in repository.branches:
        cause = f"the branch {base} is gone"
    else:
        cause = f"nothing of {source.path} is committed on {base or 'HEAD'}"
    return TreadleError(Code.NO_COMMITS, f"A worktree starts from a commit, and {cause}.")


def setup_command(config: ProjectConfig) -> str | None:
    """Refuses when there is one that may not run."""
    if config.problem and "setup" in (config.text or ""):
        raise TreadleError(Code.CONFIG_INVALID, config.problem)
    if config.setup and not config.is_trusted:
        why = "has changed since you trusted it" if config.trust == "changed" else "is not trusted"
        message = f"The worktree needs the setup command of {CONFIG_FILE}, which {why}."
        raise TreadleError(Code.PROJECT_UNTRUSTED, message)
    return config.setup


def for_obstacle(db: Reader, obstacle: Obstacle, worktree: Worktree, thread: ThreadRow) -> Finding:
    problem, project, host = obstacle.problem, thread.project, worktree.place.host
    if problem.code == Code.WORKSPACE_MISSING:
        return workspace_missing(worktree.checkout.source, project, host)
    if problem.code == Code.NO_COMMITS:
        fixes = [first_commit(db, project, host), *_elsewhere(thread), CHECK_AGAIN]
    elif problem.code == Code.PROJECT_UNTRUSTED:
        command = f"treadle project trust {project}{_option(db, project, host)}"
        trust = Fix(
            kind="trust", label="Review and trust", command=command, subject=project, host=host
        )
        fixes = [trust, _skip(worktree, thread)]
    else:
        fixes = [CHECK_AGAIN]
        if obstacle.stops_setup:
            fixes.append(_skip(worktree, thread))
    return _finding(problem.code, problem.message, fixes)


def first_commit(db: Reader, project: str, host: str) -> Fix:
    command = f"treadle worktree first-commit {project}{_option(db, project, host)}"
    return call_fix(
        "Commit the folder", ops.PROJECT_COMMIT_ALL, command, project=project, host=host
    )


def _option(db: Reader, project: str, host: str) -> str:
    return "" if first_source(db, project).host == host else f" --host {host}"


def for_failure(db: Reader, job: Job, worktree: Worktree, thread: ThreadRow) -> Finding:
    if job.error and job.error.code in OBSTACLES:
        return for_obstacle(db, Obstacle(job.error, job.kind == "setup"), worktree, thread)
    retry = _offer("Retry", job, "retry")
    if job.kind == "worktree":
        message = f"The worktree could not be made. {job.summary}"
        return _finding(Code.SETUP_FAILED, message, [retry, *_elsewhere(thread)])
    command = f"treadle job output {job.id}"
    show = Fix(kind="show_job", label="Show the output", command=command, subject=job.id)
    message = job.summary if job.status == "failed" else "The worktree's setup was stopped."
    return _finding(Code.SETUP_FAILED, message, [retry, _skip(worktree, thread), show])


def for_vanished(worktree: Worktree, thread: ThreadRow, *, is_all_gone: bool) -> Finding:
    message = f"The folder {worktree.place.path} is gone."
    if not is_all_gone:
        message += " The rest of its worktree is there, so `git restore` can bring it back."
        return _finding(Code.WORKSPACE_MISSING, message, [CHECK_AGAIN])
    message += f" It can be made again with what was committed on {worktree.place.branch}."
    again = _set_workspace("Make it again", thread, "--worktree", worktree=True)
    return _finding(Code.WORKSPACE_MISSING, message, [again, CHECK_AGAIN])


def _elsewhere(thread: ThreadRow) -> list[Fix]:
    if thread.runs:
        return []
    return [_set_workspace("Work in the project's own folder", thread, "--own-folder")]


def _skip(worktree: Worktree, thread: ThreadRow) -> Fix:
    if worktree.job and worktree.job.kind == "setup":
        return _offer("Skip setup", worktree.job, "skip")
    options = "--worktree --skip-setup"
    return _set_workspace("Skip setup", thread, options, worktree=True, skip_setup=True)


def _offer(label: str, job: Job, offer: JobOffer) -> Fix:
    command = f"treadle job take {job.id} {offer}"
    return call_fix(label, ops.JOB_TAKE_OFFER, command, job=job.id, offer=offer)


def _set_workspace(label: str, thread: ThreadRow, options: str, **request: bool) -> Fix:
    return Fix(
        kind="call",
        label=label,
        command=f"treadle thread workspace {thread.id} {options}",
        operation=ops.THREAD_SET_WORKSPACE.name,
        request={"thread": thread.id, **request},
    )


def _finding(code: str, message: str, fixes: list[Fix]) -> Finding:
    return Finding(code=code, message=message, fix=fixes[0], other_fixes=fixes[1:])
