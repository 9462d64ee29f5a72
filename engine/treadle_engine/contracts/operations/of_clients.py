"""The operations of clients and members."""

from treadle_engine.contracts import clients, threads
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Done, Page, PageRequest
from treadle_engine.contracts.operations.registry import declare

CLIENT_ADD = declare(
    "client.add",
    clients.AddClient,
    clients.AuthorisedClient,
    Needs.USER,
    "Add a named client. Its secret is shown once.",
)
CLIENT_LIST = declare(
    "client.list", PageRequest, Page[clients.Client], Needs.USER, "List clients, oldest first."
)
CLIENT_SHOW = declare(
    "client.show",
    clients.ShowClient,
    clients.Client,
    Needs.ANYONE,
    "Show a client, with its grants and instances.",
)
CLIENT_GRANT = declare(
    "client.grant", clients.ChangeGrants, clients.Client, Needs.USER, "Give a client grants."
)
CLIENT_UNGRANT = declare(
    "client.ungrant", clients.ChangeGrants, clients.Client, Needs.USER, "Take grants back."
)
CLIENT_REVOKE = declare(
    "client.revoke",
    clients.ChangeClient,
    clients.Client,
    Needs.USER,
    "End a client's secret, its instances and its open waits.",
)
CLIENT_RENEW = declare(
    "client.renew",
    clients.RenewClient,
    clients.AuthorisedClient,
    Needs.USER,
    "Give a client a new secret, also one that was revoked or has expired.",
)
INSTANCE_OPEN = declare(
    "instance.open",
    clients.OpenInstance,
    clients.OpenedInstance,
    Needs.ANYONE,
    "Trade a client's secret for a short-lived token, and list its threads.",
)
INSTANCE_CLOSE = declare(
    "instance.close", clients.CloseInstance, Done, Needs.ANYONE, "End an instance and its token."
)
MEMBER_LIST = declare(
    "member.list",
    threads.ShowThread,
    Page[clients.Member],
    Needs.OBSERVER,
    "List a thread's members.",
)
MEMBER_ADD = declare(
    "member.add",
    clients.AddMember,
    Page[clients.Member],
    Needs.OWNER,
    "Make a client a member of a thread, or change its role.",
)
MEMBER_REMOVE = declare(
    "member.remove",
    clients.RemoveMember,
    Page[clients.Member],
    Needs.OWNER,
    "Take a member out of a thread.",
)
