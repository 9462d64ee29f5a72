from tests.support.world import refusal
from treadle_engine import restore
from treadle_engine.contracts.base import Request
from treadle_engine.contracts.operations import ENGINE_STATUS


async def test_a_restore_revives_no_secret_and_no_incarnation(world):
    secret = (await world.call("client.add", name="editor")).secret
    backup = world.folder / "backup.db"
    await world.call("engine.backup", path=str(backup))
    await world.restart()
    incarnation = world.store.incarnation
    assert world.engine.work.clients.actor_of(secret)
    await world.call("client.revoke", client="editor")
    await world.stop()

    restore(world.home, backup)
    await world.start()
    assert world.store.incarnation > incarnation
    editor = world.engine.work.clients.actor_of(secret)
    assert "renew" in (await refusal(world.engine.call(editor, ENGINE_STATUS, Request()))).message
    renewed = (await world.call("client.renew", client="editor")).secret
    await world.engine.call(world.engine.work.clients.actor_of(renewed), ENGINE_STATUS, Request())
