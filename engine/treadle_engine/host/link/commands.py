"""The commands that can cross a link, and their values. All comes from the protocols' own hints."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any, Protocol, get_type_hints

from pydantic import TypeAdapter

from treadle_engine.contracts.host import EventBatch, Host, Shelve
from treadle_engine.contracts.host_links import LivingCarrier


class DaemonCommands(Protocol):
    """What a daemon offers beyond the host contract."""

    async def events(self, confirmed: dict[str, int]) -> list[EventBatch]:
        """Drop each carrier's batches up to that number, then wait for the first of the rest."""

    async def living_carriers(self) -> list[LivingCarrier]: ...

    async def took(self, message: str) -> bool: ...

    async def drained(self) -> None: ...

    async def upload(self, name: str, offset: int, base64: str) -> None: ...

    async def shelve_upload(self, request: Shelve, sha256: str) -> str:
        """The request's `content` is the name of the upload."""

    async def drop_upload(self, name: str) -> None: ...


_NEVER_SENT = {"start", "close", "receive", "shelve", "keep_awake"}

# These only look, or only touch what ends with the daemon, so a later daemon may run them again.
# They also work on a full disk. Any other command is recorded before it acts.
_UNRECORDED = {
    *("events", "living_carriers", "took", "drained", "upload", "shelve_upload", "drop_upload"),
    *("catalogue", "find_program", "installation", "read_variable", "reload_environment"),
    *("probe", "find_message", "answer", "stop_turn", "close_session", "clear_shelf"),
    *("resolve_folder", "list_folders", "folders_exist", "inspect_workspace", "find_files"),
    *("snapshot", "changes", "patch", "tools.calls", "tools.answer"),
    *("terminals.read", "terminals.write", "terminals.resize", "terminals.wait", "terminals.close"),
    *("checks.read_config", "checks.suggest", "checks.read", "checks.end", "checks.under_way"),
    *("foreign.sessions", "foreign.find", "foreign.read", "foreign.is_open_elsewhere"),
    *("worktrees.repository", "worktrees.start_of", "worktrees.place", "worktrees.size"),
    *("worktrees.check_include_file", "worktrees.holdings"),
    *("review.require_snapshot", "review.file_diff", "review.compose", "review.at_base"),
    *("review.plan_revert", "landing.standing", "landing.marked", "landing.trial"),
    *("landing.look_ahead", "landing.plan_catch_up"),
}


class Command:
    def __init__(self, name: str, declaration: Callable[..., Any]) -> None:
        self.name = name
        self.is_recorded = name not in _UNRECORDED
        self._declaration = declaration

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self._declaration, include_extras=True)

    def dump_arguments(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        given = inspect.signature(self._declaration).bind(None, *args, **kwargs).arguments
        return {name: self.dump(name, value) for name, value in given.items() if name != "self"}

    def load_arguments(self, sent: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.load(name, value) for name, value in sent.items()}

    def dump(self, name: str, value: Any) -> Any:
        """Of the argument with that name, or of `return`."""
        return _adapter(self.hints[name]).dump_python(value, mode="json", warnings=False)

    def load(self, name: str, value: Any) -> Any:
        return _adapter(self.hints[name]).validate_python(value)


@cache
def commands() -> dict[str, Command]:
    """By name, such as `prompt` or `landing.push`."""
    declared = (*_declared(Host), *_declared(DaemonCommands))
    return {command.name: command for command in declared if command.name not in _NEVER_SENT}


def _declared(protocol: type, prefix: str = "") -> Iterator[Command]:
    for name, member in vars(protocol).items():
        if isinstance(member, property):
            yield from _declared(get_type_hints(member.fget)["return"], f"{prefix}{name}.")
        elif inspect.iscoroutinefunction(member):
            yield Command(prefix + name, member)


@cache
def _adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint)
