import pytest


class Desk:
    """A thread with two clients in it."""

    def __init__(self, world, thread, bot, other):
        self.world, self.thread, self.bot, self.other = world, thread, bot, other

    async def send(self, text="Hello", *to, by=None, **options):
        addresses = list(to) or [self.bot.id]
        call = (by or self.world).call
        return (
            await call("message.send", thread=self.thread, to=addresses, text=text, **options)
        ).id

    async def claim(self, **options):
        return (await self.bot.call("message.claim", **options)).claim

    async def states(self, *messages):
        shown = [await self.world.call("message.show", message=message) for message in messages]
        return [to.state for message in shown for to in message.recipients]


@pytest.fixture
async def desk(world):
    thread = await world.thread("shell")
    bot, other = await world.client("bot"), await world.client("other")
    await world.join(thread, bot)
    await world.join(thread, other)
    return Desk(world, thread, bot, other)
