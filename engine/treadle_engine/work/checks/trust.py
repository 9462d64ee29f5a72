"""A project's commands, and whether the user lets them run."""

import asyncio
import hashlib
from pathlib import PurePosixPath

from treadle_engine.contracts.checks import CONFIG_FILE, ProjectConfig, Trust
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host import Host
from treadle_engine.contracts.host_checks import ConfigFile
from treadle_engine.contracts.preflight import Finding, Fix
from treadle_engine.store.tables import EnvironmentRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.work.checks.config_text import ParsedConfig, parse
from treadle_engine.work.checks.tables import TRUST
from treadle_engine.work.projects import first_source, publish_project

_SHORT_ID = 8


async def read_config(host: Host, db: Reader, source: EnvironmentRow) -> ProjectConfig:
    """Always from the project's own folder, so that no edit in a worktree has a say."""
    return await _from_file(db, source, await host.checks.read_config(source.path))


async def last_trusted(db: Reader, source: EnvironmentRow, problem: str) -> ProjectConfig:
    """In place of a file that is out of reach. With its problem, nothing runs by it."""
    row, path = db.find(TRUST, source.id), str(PurePosixPath(source.path, CONFIG_FILE))
    return await _from_file(
        db, source, ConfigFile(path=path, text=row.text if row else None, problem=problem)
    )


async def _from_file(db: Reader, source: EnvironmentRow, file: ConfigFile) -> ProjectConfig:
    parsed = await asyncio.to_thread(parse, file.text) if file.text else ParsedConfig()
    config = ProjectConfig(
        host=source.host,
        is_first_source=first_source(db, source.project).id == source.id,
        path=file.path,
        text=file.text,
        digest=hashlib.sha256((file.text or "").encode()).hexdigest(),
        problem=file.problem or parsed.problem,
        checks=parsed.checks,
        setup=parsed.setup,
        check_seconds=parsed.check_seconds,
        trust="untrusted",
        trusted_text=None,
    )
    return reassessed(db, source, config)


def reassessed(db: Reader, source: EnvironmentRow, config: ProjectConfig) -> ProjectConfig:
    """The same text, with the trust that is on record now."""
    row = db.find(TRUST, source.id)
    trust: Trust = "untrusted"
    if row and row.text != config.text:
        trust = "changed"
    elif row:
        trust = "on_demand" if row.on_demand else "automatic"
    last = {"trusted_text": row and row.text, "on_demand": bool(row and row.on_demand)}
    return config.model_copy(update={"trust": trust, **last})


def set_trust(
    tx: Transaction, source: EnvironmentRow, text: str | None, *, on_demand: bool = False
) -> None:
    """With no text, nothing is trusted."""
    tx.delete(TRUST, TRUST.c.id == source.id)
    if text is not None:
        tx.insert(TRUST, id=source.id, text=text, on_demand=on_demand)
    publish_project(tx, source.project)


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
    option = "" if config.is_first_source else f" --host {config.host}"
    command = f"treadle project trust {project[:_SHORT_ID]}{option}"
    fix = Fix(
        kind="trust", label="Review and trust", command=command, subject=project, host=config.host
    )
    return Finding(code=Code.PROJECT_UNTRUSTED, message=message, fix=fix)


def require_runnable(config: ProjectConfig, project: str) -> None:
    if found := obstacle(config, project):
        way_out = f" To review it: `{found.fix.command}`." if found.fix else ""
        raise TreadleError(found.code, found.message + way_out)
