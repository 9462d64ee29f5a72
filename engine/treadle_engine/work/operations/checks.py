"""Operations on checks, and on the trust that they need."""

import asyncio

from treadle_engine.contracts import limits
from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Page
from treadle_engine.contracts.checks import (
    CONFIG_FILE,
    AddChecks,
    ProjectConfig,
    RunChecks,
    SuggestedCheck,
    ThreadChecks,
    TrustProject,
)
from treadle_engine.contracts.environments import ChangeSource, ShowSource
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.evidence import Check
from treadle_engine.contracts.threads import ShowThread
from treadle_engine.store.tables import ENVIRONMENTS, EnvironmentRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.work.checks import config_text, results, trust
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.projects import (
    find_project,
    publish_project,
    source_on,
    sources_of,
)
from treadle_engine.work.thread_rows import find_thread, require_unarchived

handles = Handlers()


@handles(ops.PROJECT_CONFIG)
async def show_config(call: Call, request: ShowSource) -> ProjectConfig:
    return await call.work.checks.config(find_project(call.db, request.project).id, request.host)


@handles(ops.PROJECT_TRUST)
async def trust_project(call: Call, request: TrustProject) -> ProjectConfig:
    project = find_project(call.db, request.project).id
    config = await call.work.checks.config(project, request.host)
    if request.digest not in (None, config.digest):
        message = f"{CONFIG_FILE} has changed since you read it. Read it again first."
        raise TreadleError(Code.STALE, message)
    _require_usable(config)

    def change(tx: Transaction) -> ProjectConfig:
        source = _source(tx, project, config.host)
        trust.set_trust(tx, source, config.text, on_demand=request.on_demand)
        return trust.reassessed(tx, source, config)

    return call.commit(change)


@handles(ops.PROJECT_DISTRUST)
async def distrust_project(call: Call, request: ChangeSource) -> ProjectConfig:
    project = find_project(call.db, request.project).id
    config = await call.work.checks.last_known_config(project, request.host)

    def change(tx: Transaction) -> ProjectConfig:
        source = _source(tx, project, config.host)
        # Who names no host means that nothing may run anywhere.
        for each in [source] if request.host else sources_of(tx, project):
            trust.set_trust(tx, each, None)
        return trust.reassessed(tx, source, config)

    return call.commit(change)


@handles(ops.CHECK_SUGGEST)
async def suggest(call: Call, request: ShowSource) -> Page[SuggestedCheck]:
    source = _source(call.db, request.project, request.host)
    present = (await call.work.checks.config(source.project, source.host)).checks
    found = await call.work.hosts.of(source.host).checks.suggest(source.path)
    new = [
        each for each in found if each.name not in present and each.command not in present.values()
    ]
    return Page[SuggestedCheck](items=new)


@handles(ops.CHECK_ADD)
async def add(call: Call, request: AddChecks) -> ProjectConfig:
    if not request.checks:
        raise TreadleError(Code.INVALID, "Name a check to add.")
    if len(request.checks) > limits.CHECKS:
        raise TreadleError(Code.LIMIT, f"There can be at most {limits.CHECKS} checks.")
    found = _source(call.db, request.project, request.host)
    project, host = found.project, found.host
    before = await call.work.checks.config(project, host)
    _require_usable(before)
    text = await asyncio.to_thread(config_text.with_checks, before.text or "", request.checks)
    await call.work.hosts.of(host).checks.write_config(found.path, text, before.text)
    after = await call.work.checks.config(project, host)

    def change(tx: Transaction) -> ProjectConfig:
        source = _source(tx, project, host)
        # Accepting these checks is no word on whatever else the file holds.
        if not (before.text or "").strip() or trust.reassessed(tx, source, before).is_trusted:
            on_demand = request.on_demand or before.trust == "on_demand"
            trust.set_trust(tx, source, text, on_demand=on_demand)
        publish_project(tx, project)
        return trust.reassessed(tx, source, after)

    return call.commit(change)


@handles(ops.CHECK_RUN)
async def run(call: Call, request: RunChecks) -> Page[Check]:
    thread = find_thread(call.db, request.thread)
    config = await call.work.checks.config_of(thread)
    trust.require_runnable(config, thread.project)
    chosen = _choose(config, request.names)
    if await call.work.missing_workspaces(thread):
        _require_ready(call.db, thread.id)
        raise TreadleError(Code.WORKSPACE_MISSING, "The thread's workspace is not there.")

    def change(tx: Transaction) -> Page[Check]:
        _require_ready(tx, thread.id)
        begun = call.work.checks.begin(tx, thread.id, chosen, call.actor.id)
        return Page[Check](items=[results.as_check(job) for job in begun])

    return call.commit(change)


@handles(ops.THREAD_CHECKS)
async def of_thread(call: Call, request: ShowThread) -> ThreadChecks:
    return await call.work.checks.of_thread(find_thread(call.db, request.thread))


def _source(db: Reader, project: str, host: str | None) -> EnvironmentRow:
    return source_on(db, find_project(db, project).id, host)


def _require_usable(config: ProjectConfig) -> None:
    if config.problem:
        raise TreadleError(Code.CONFIG_INVALID, config.problem)


def _require_ready(db: Reader, thread_id: str) -> None:
    thread = find_thread(db, thread_id)
    require_unarchived(thread)
    if db.get(ENVIRONMENTS, thread.environment).state != "ready":
        raise TreadleError(Code.CONFLICT, "The thread's worktree is not ready yet.")


def _choose(config: ProjectConfig, names: list[str]) -> dict[str, str]:
    if not config.checks:
        message = f"The project has no checks. Accept a suggestion, or name some in {CONFIG_FILE}."
        raise TreadleError(Code.NOT_FOUND, message)
    for name in names:
        if name not in config.checks:
            message = f"There is no check “{name}”. The project has {', '.join(config.checks)}."
            raise TreadleError(Code.NOT_FOUND, message)
    return {name: config.checks[name] for name in names or config.checks}
