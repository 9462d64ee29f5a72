"""A project's commands, and whether the user lets them run."""

import asyncio
import hashlib

from treadle_engine.contracts.checks import CONFIG_FILE, ProjectConfig, Trust
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host import Host
from treadle_engine.contracts.preflight import Finding, Fix
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.work.checks.config_text import Commands, parse
from treadle_engine.work.checks.tables import TRUST
from treadle_engine.work.projects import first_source, publish_project

_SHORT_ID = 8


async def read_config(host: Host, db: Reader, project: str) -> ProjectConfig:
    """Always from the project's own folder, so that no edit in a worktree has a say."""
    file = await host.checks.read_config(first_source(db, project).path)
    commands = await asyncio.to_thread(parse, file.text) if file.text else Commands()
    config = ProjectConfig(
        path=file.path,
        text=file.text,
        digest=hashlib.sha256((file.text or "").encode()).hexdigest(),
        problem=file.problem or commands.problem,
        checks=commands.checks,
        setup=commands.setup,
        check_seconds=commands.check_seconds,
        trust="untrusted",
        trusted_text=None,
    )
    return reassessed(db, project, config)


def reassessed(db: Reader, project: str, config: ProjectConfig) -> ProjectConfig:
    """The same text, with the trust that is on record now."""
    row = db.find(TRUST, project)
    trust: Trust = "untrusted"
    if row and row.text != config.text:
        trust = "changed"
    elif row:
        trust = "on_demand" if row.on_demand else "automatic"
    last = {"trusted_text": row and row.text, "on_demand": bool(row and row.on_demand)}
    return config.model_copy(update={"trust": trust, **last})


def set_trust(tx: Transaction, project: str, text: str | None, *, on_demand: bool = False) -> None:
    """With no text, nothing is trusted."""
    tx.delete(TRUST, TRUST.c.id == project)
    if text is not None:
        tx.insert(TRUST, id=project, text=text, on_demand=on_demand)
    publish_project(tx, project)


def obstacle(config: ProjectConfig, project: str) -> Finding | None:
    """What keeps the project's checks from running. Taking them out of the file counts too."""
    if config.problem:
        message = f"{config.problem} No check runs until that is put right."
        return Finding(code=Code.CONFIG_INVALID, message=message)
    had_checks = config.trusted_text and parse(config.trusted_text).checks
    if config.is_trusted or not (config.checks or had_checks):
        return None
    if config.trust == "untrusted":
        message = f"The checks in {CONFIG_FILE} do not run until you trust it."
    elif config.text is None:
        message = f"{CONFIG_FILE} has been removed since you trusted it, so no check runs."
    else:
        message = f"{CONFIG_FILE} has changed since you trusted it, so no check runs."
    command = f"treadle project trust {project[:_SHORT_ID]}"
    fix = Fix(kind="trust", label="Review and trust", command=command, subject=project)
    return Finding(code=Code.PROJECT_UNTRUSTED, message=message, fix=fix)


def require_runnable(config: ProjectConfig, project: str) -> None:
    if found := obstacle(config, project):
        way_out = f" To review it: `{found.fix.command}`." if found.fix else ""
        raise TreadleError(found.code, found.message + way_out)
