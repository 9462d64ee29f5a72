"""A project's threads, newest first: Treadle's own, and after them the foreign ones."""

from treadle_engine.contracts.relay import ListRelayThreads, RelayThread, RelayThreads
from treadle_engine.contracts.relay_models import Intent
from treadle_engine.relay.reading import capability
from treadle_engine.relay.reading.bounds import safe_title
from treadle_engine.relay.service import Relay
from treadle_engine.store.paging import page_of_rows, parse_cursor
from treadle_engine.store.tables import THREADS, ThreadRow
from treadle_engine.work.carrying import standing
from treadle_engine.work.thread_rows import IS_KEPT
from treadle_engine.work.views import describe_threads

_FOREIGN = "f"


async def list_threads(
    relay: Relay, request: ListRelayThreads, *, but: ThreadRow | None = None
) -> RelayThreads:
    """The request names its project by the whole id."""
    items: list[RelayThread] = []
    cursor, start = request.cursor or "", 0
    if cursor.startswith(_FOREIGN) and request.origin != "own":
        start = parse_cursor(cursor.removeprefix(_FOREIGN))
    elif request.origin != "foreign":
        items, older = await _own(relay, request, but)
        if older or request.origin == "own":
            return RelayThreads(items=items, next_cursor=older)
    elif cursor:
        start = parse_cursor(cursor)
    foreign, problems = await relay.foreign.of_project(request.project, request.agent)
    foreign = [each for each in foreign if not but or each.locator != but.stands_for]
    end, keys = start + request.limit - len(items), relay.targets.known_keys()
    for each in foreign[start:end]:
        items.append(each.model_copy(update={"title": safe_title(each.title, keys)}))
    more = f"{_FOREIGN}{end}" if end < len(foreign) else None
    return RelayThreads(items=items, next_cursor=more, problems=problems)


async def _own(
    relay: Relay, request: ListRelayThreads, but: ThreadRow | None
) -> tuple[list[RelayThread], str | None]:
    """A stand-in is left out, since its foreign thread is listed."""
    db = relay.work.store.db
    wanted = [
        THREADS.c.project == request.project,
        IS_KEPT,
        THREADS.c.archived_at.is_(None),
        THREADS.c.stands_for.is_(None),
    ]
    if request.agent:
        wanted.append(THREADS.c.agent == request.agent)
    if but:
        wanted.append(THREADS.c.id != but.id)
    rows, older = page_of_rows(db, THREADS, request, *wanted, newest_first=True)
    threads = describe_threads(db, rows, missing=set())
    named = {(thread.host, thread.agent) for thread in threads}
    agents = [await relay.work.agents.on(host).recall(name) for host, name in named]
    usable = {
        (each.host, each.name): each for each in agents if each and capability.is_usable(each)
    }

    def intents(row: ThreadRow, host: str) -> list[Intent]:
        agent = standing.stand_in(row) if row.carried_by else usable.get((host, row.agent))
        can_steer = relay.work.turns.can_steer(db, row.id)
        return agent.intents(steerable=can_steer) if agent else []

    items = [
        RelayThread(
            locator=row.id,
            source_kind="treadle",
            agent=row.agent,
            project=row.project,
            thread=row.id,
            title=relay.targets.title_of(row),
            status=thread.status,
            host=thread.host,
            workspace=thread.workspace,
            updated_at=thread.updated_at,
            intents=intents(row, thread.host),
        )
        for row, thread in zip(rows, threads, strict=True)
    ]
    return items, older
