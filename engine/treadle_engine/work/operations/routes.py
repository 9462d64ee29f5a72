"""Operations on routes and their keys."""

import asyncio
import json
from contextlib import suppress
from importlib import import_module

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import LOCAL_HOST, Done, Page, PageRequest, Request
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.routes import (
    AddRoute,
    ChangeRoute,
    KeyringStatus,
    Route,
    RouteCheck,
    SetRouteKey,
    ShowRoute,
)
from treadle_engine.store.paging import page_of_rows
from treadle_engine.store.tables import ROUTES, RouteRow
from treadle_engine.store.transaction import Transaction, new_id
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.routes import keys, rows

handles = Handlers()


@handles(ops.ROUTE_LIST)
async def list_routes(call: Call, request: PageRequest) -> Page[Route]:
    agents = await call.work.agents.on(LOCAL_HOST).all()
    found, cursor = page_of_rows(call.db, ROUTES, request)
    return Page[Route](
        items=[rows.describe_route(row, agents) for row in found], next_cursor=cursor
    )


@handles(ops.ROUTE_ADD)
async def add(call: Call, request: AddRoute) -> Route:
    url, old = rows.base_url(request.url), rows.route_named(call.db, request.name)
    if old and not request.replace:
        raise _taken(request.name)
    columns = {
        "name": request.name,
        "url": url,
        "apis": json.dumps(list(dict.fromkeys(request.apis))),
        "models": json.dumps(list(dict.fromkeys(request.models))),
        **_key_columns(request, url, old),
    }
    # A new key gets a new id, so that the old endpoint never sees it, whenever the engine dies.
    route = old.id if old and not request.secret else new_id()
    if request.secret:
        await call.work.routes.store_key(route, request.secret)
    agents = await call.work.agents.on(LOCAL_HOST).all()

    def change(tx: Transaction) -> Route:
        if rows.route_named(tx, request.name) != old:
            raise _taken(request.name)
        tx.delete(ROUTES, ROUTES.c.name == request.name)
        tx.insert(ROUTES, ordinal=old.ordinal if old else None, id=route, **columns)
        tx.publish("routes")
        return rows.describe_route(tx.get(ROUTES, route), agents)

    try:
        return call.commit(change)
    finally:
        await _forget_unused_key(call, route if request.secret else None)
        await _forget_unused_key(call, old.id if old and old.key_source == "keyring" else None)


@handles(ops.ROUTE_SET_KEY)
async def set_key(call: Call, request: SetRouteKey) -> Route:
    route = rows.find_route(call.db, request.route)
    await call.work.routes.store_key(route.id, request.secret)
    agents = await call.work.agents.on(LOCAL_HOST).all()

    def change(tx: Transaction) -> Route:
        tx.update(ROUTES, route.id, key_source="keyring", key_variable=None)
        tx.publish("routes")
        return rows.describe_route(rows.find_route(tx, route.name), agents)

    return call.commit(change)


@handles(ops.ROUTE_CHECK)
async def check(call: Call, request: ShowRoute) -> RouteCheck:
    route = rows.find_route(call.db, request.route)
    try:
        key = await call.work.routes.key_of(route, recheck=True)
    except TreadleError as error:
        return RouteCheck(works=False, message=error.message)
    # The HTTP library is slow to load, and would hold up the engine.
    await asyncio.to_thread(import_module, "treadle_engine.work.routes.endpoint")
    from treadle_engine.work.routes.endpoint import check_endpoint

    return await check_endpoint(route.url, rows.apis_of(route)[0], key)


@handles(ops.ROUTE_REMOVE)
async def remove(call: Call, request: ChangeRoute) -> Done:
    route = rows.find_route(call.db, request.route)

    def change(tx: Transaction) -> Done:
        tx.delete(ROUTES, ROUTES.c.id == route.id)
        tx.publish("routes")
        return Done()

    done = call.commit(change)
    await _forget_unused_key(call, route.id if route.key_source == "keyring" else None)
    return done


@handles(ops.KEYRING_STATUS)
async def keyring_status(call: Call, request: Request) -> KeyringStatus:
    return await keys.keyring_status()


def _key_columns(request: AddRoute, url: str, old: RouteRow | None) -> dict[str, str | None]:
    if request.secret and request.key_variable:
        raise TreadleError(Code.INVALID, "Give a key or the name of a variable, and not both.")
    if request.secret or request.key_variable:
        source = "keyring" if request.secret else "variable"
        return {"key_source": source, "key_variable": request.key_variable}
    if old is None or request.no_key or old.key_source == "none":
        return {"key_source": "none", "key_variable": None}
    if rows.origin_of(url) != rows.origin_of(old.url):
        message = "The route's key was meant for another host. Give the key for this one."
        raise TreadleError(Code.INVALID, message)
    return {"key_source": old.key_source, "key_variable": old.key_variable}


async def _forget_unused_key(call: Call, route: str | None) -> None:
    """A keyring that is gone must not keep a route from being changed or removed."""
    if route and not call.db.count(ROUTES, ROUTES.c.id == route, ROUTES.c.key_source == "keyring"):
        with suppress(TreadleError):
            await call.work.routes.forget_key(route)


def _taken(name: str) -> TreadleError:
    return TreadleError(
        Code.CONFLICT, f"There is a route “{name}”. Replace it, or choose a new name."
    )
