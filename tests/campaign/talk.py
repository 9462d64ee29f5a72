"""The work that goes through agents. Each `once` says whether its piece went the whole way."""

from tests.campaign.ledger import LOST

_USES_OF_A_THREAD = 12


class Talk:
    """Threads are archived after a while, which keeps the live ones few and short."""

    def __init__(self, user, project):
        self.user, self.ledger = user, user.ledger
        self._project = project
        self._threads, self._uses = [], 0

    async def threads(self, count):
        if self._uses % _USES_OF_A_THREAD == 0:
            for thread in self._threads:
                await self.user.call("thread.archive", thread=thread)
            self._threads = [(await self.user.new_thread(self._project)).id for _ in range(count)]
        self._uses += 1
        return self._threads


class Sends(Talk):
    async def once(self):
        [thread] = await self.threads(1)
        tasks = self.user.random.choices(["say", "linger"], k=self.user.random.randint(1, 3))
        messages = [await self.user.send(thread, task) for task in tasks]
        return "succeeded" in [await self.user.see_through(message) for message in messages]


class Approvals(Talk):
    async def once(self):
        [thread] = await self.threads(1)
        message = await self.user.send(thread, "ask")
        await self.user.see_through(message)
        return bool({"allow_once", "reject_once"} & {*self.ledger.heard("answered", message.name)})


class Relays(Talk):
    async def once(self):
        source, target = await self.threads(2)
        wish = await self.user.send(source, f"propose {target}")
        await self.user.see_through(wish)
        actions = await self.user.actions(source, "proposal")
        if self.ledger.heard("proposed", wish.name) and not actions:
            self.ledger.fault(LOST, f"The proposal of {wish.name}", f"is not open in {source}")
        return "succeeded" in [await self._allow(action) for action in actions]

    async def _allow(self, action):
        await self.user.call("action.resolve", action=action.id, option="allow")
        receipt = await self.user.call("relay.show", delivery=action.proposal.delivery)
        name = action.proposal.text.split()[1].removesuffix(":")
        if receipt.run is None:
            self.ledger.fault(LOST, f"Message {name}", f"was allowed, and has no run: {receipt}")
            return None
        return await self.user.see_through(
            self.ledger.acknowledge(name, receipt.target, receipt.run)
        )
