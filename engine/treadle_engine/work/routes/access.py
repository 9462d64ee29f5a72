"""How a thread's agent would reach its model, and what stands in the way."""

from dataclasses import dataclass, field

from treadle_engine.contracts import operations
from treadle_engine.contracts.agents import Choice
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host import Host, RouteAccess
from treadle_engine.contracts.preflight import Finding, Fix, RouteChoice
from treadle_engine.contracts.routes import API_NAMES
from treadle_engine.store.store import Store
from treadle_engine.store.tables import ROUTES, RouteRow, ThreadRow
from treadle_engine.work import findings
from treadle_engine.work.known_agent import KnownAgent
from treadle_engine.work.routes import keys
from treadle_engine.work.routes.rows import apis_of, models_of, route_named, shared_api


@dataclass(frozen=True)
class Way:
    route: str | None = None
    access: RouteAccess | None = None
    models: list[Choice] = field(default_factory=list)
    takes_any_model: bool = False
    model: str | None = None
    """The one that would be used, where it is known."""
    blockers: list[Finding] = field(default_factory=list)


class Routes:
    def __init__(self, store: Store, host: Host) -> None:
        self._db = store.db
        self._host = host
        # What the keyring last said, so that a glance at the preflight raises no unlock prompt.
        self._from_keyring: dict[str, str | TreadleError | None] = {}
        self._from_variables: set[str] = set()

    def known_keys(self) -> set[str]:
        kept = {key for key in self._from_keyring.values() if isinstance(key, str)}
        return kept | self._from_variables

    async def store_key(self, route: str, key: str) -> None:
        if not key.isascii() or not key.isprintable():
            message = "A key is one line of plain ASCII. Copy it again, with nothing around it."
            raise TreadleError(Code.INVALID, message)
        await keys.write_key(route, key)
        self._from_keyring[route] = key

    async def forget_key(self, route: str) -> None:
        self._from_keyring.pop(route, None)
        await keys.delete_key(route)

    async def key_of(self, route: RouteRow, *, recheck: bool) -> str | None:
        """Refuses with `key_missing` or `keyring_unavailable`."""
        if route.key_variable:
            return await self._key_in_variable(route.key_variable, route.name, recheck)
        if route.key_source == "none":
            return None
        if recheck or route.id not in self._from_keyring:
            try:
                self._from_keyring[route.id] = await keys.read_key(route.id)
            except TreadleError as error:
                self._from_keyring[route.id] = error
        key = self._from_keyring[route.id]
        if isinstance(key, TreadleError):
            raise TreadleError(key.code, f"The key of “{route.name}” cannot be read. {key.message}")
        if key is None:
            raise TreadleError(Code.KEY_MISSING, f"The keyring has no key for “{route.name}”.")
        return key

    async def way_of(self, thread: ThreadRow, agent: KnownAgent, *, recheck: bool) -> Way:
        if thread.route is None or agent.profile.runs_commands:
            return _own_way(thread, agent)
        route = route_named(self._db, thread.route)
        api = shared_api(route, agent.profile) if route else None
        if route is None or api is None:
            reason = (
                _mismatch(route, agent) if route else f"The route “{thread.route}” was removed."
            )
            return Way(thread.route, model=thread.model, blockers=[_unsupported(reason, thread)])
        models = models_of(route)
        model = thread.model or next(iter(models), None)
        blockers, access = [], None
        try:
            secret = await self.key_of(route, recheck=recheck)
            access = RouteAccess(api=api, url=route.url, secret=secret)
        except TreadleError as error:
            blockers.append(_without_key(error, route, thread))
        if models and model not in models:
            reason = f"The route “{route.name}” does not offer the model “{model}”."
            blockers.append(findings.model_unsupported(reason, thread))
        elif model is None and agent.profile.routes[api].needs_model:
            reason = f"On the route “{route.name}”, {agent.title} must be told which model to use."
            blockers.append(findings.model_unsupported(reason, thread))
        choices = [Choice(id=name, name=name) for name in models]
        return Way(route.name, access, choices, not models, model, blockers)

    def choices(self, agent: KnownAgent) -> list[RouteChoice]:
        choices = []
        for route in self._db.plain_all(ROUTES, "true ORDER BY ordinal"):
            works = shared_api(route, agent.profile) is not None
            note = route.url if works else _mismatch(route, agent)
            choices.append(RouteChoice(name=route.name, works=works, note=note))
        return choices

    async def _key_in_variable(self, variable: str, route: str, recheck: bool) -> str:
        key = await self._host.read_variable(variable)
        if not key and recheck:
            await self._host.reload_environment()
            key = await self._host.read_variable(variable)
        if not (key := (key or "").strip()):
            message = (
                f"{variable}, which holds the key of “{route}”, is not set in your login shell."
            )
            raise TreadleError(Code.KEY_MISSING, message)
        self._from_variables.add(key)
        return key


def _own_way(thread: ThreadRow, agent: KnownAgent) -> Way:
    if (probe := agent.probe) is None:
        return Way(model=thread.model)
    blockers = []
    offered = {None, probe.default_model, *(model.id for model in probe.models)}
    if probe.signed_in and not probe.takes_any_model and thread.model not in offered:
        reason = f"{agent.title} does not offer the model “{thread.model}”."
        blockers.append(findings.model_unsupported(reason, thread))
    model = thread.model or probe.default_model
    return Way(None, None, probe.models, probe.takes_any_model, model, blockers)


def _mismatch(route: RouteRow, agent: KnownAgent) -> str:
    if not agent.profile.routes:
        return f"Treadle knows no way to point {agent.title} at a route."
    needed = " or ".join(API_NAMES[api] for api in agent.profile.routes)
    spoken = " and ".join(API_NAMES[api] for api in apis_of(route))
    return f"{agent.title} needs the {needed} API, and “{route.name}” speaks {spoken}."


def _choose_route(thread: ThreadRow) -> Fix:
    command = f"treadle thread set {thread.id} --route ROUTE"
    return Fix(kind="choose_route", label="Choose a route", command=command)


def _unsupported(reason: str, thread: ThreadRow) -> Finding:
    own = findings.call_fix(
        "Use its own sign-in",
        operations.THREAD_UPDATE,
        f"treadle thread set {thread.id} --route ''",
        thread=thread.id,
        route="",
    )
    return Finding(
        code=Code.ROUTE_UNSUPPORTED, message=reason, fix=_choose_route(thread), other_fixes=[own]
    )


def _without_key(error: TreadleError, route: RouteRow, thread: ThreadRow) -> Finding:
    command = f"treadle route key {route.name}"
    enter = Fix(kind="enter_key", label="Enter the key", command=command, subject=route.name)
    fixes = [findings.CHECK_AGAIN, enter if route.key_variable else _choose_route(thread)]
    if error.code == Code.KEY_MISSING and not route.key_variable:
        fixes.insert(0, enter)
    return Finding(code=error.code, message=error.message, fix=fixes[0], other_fixes=fixes[1:2])
