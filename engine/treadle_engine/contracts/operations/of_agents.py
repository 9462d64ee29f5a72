"""The operations of agents and routes."""

from treadle_engine.contracts import agents, routes, terminals
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Done, Page, PageRequest, Request
from treadle_engine.contracts.operations.registry import declare

AGENT_LIST = declare(
    "agent.list",
    agents.ListAgents,
    Page[agents.Agent],
    Needs.USER,
    "List agents. This starts none of them.",
)
AGENT_SHOW = declare("agent.show", agents.ShowAgent, agents.Agent, Needs.USER, "Show an agent.")
AGENT_ADD = declare(
    "agent.add",
    agents.AddAgent,
    agents.Agent,
    Needs.USER,
    "Add, probe and enable a command as an agent.",
)
AGENT_ENABLE = declare(
    "agent.enable", agents.ChangeAgent, agents.Agent, Needs.USER, "Probe and enable an agent."
)
AGENT_DISABLE = declare(
    "agent.disable",
    agents.ChangeAgent,
    agents.Agent,
    Needs.USER,
    "Stop admitting work for an agent.",
)
AGENT_REVALIDATE = declare(
    "agent.revalidate",
    agents.ChangeAgent,
    agents.Agent,
    Needs.USER,
    "Probe an agent and accept what it can do now.",
)
AGENT_REMOVE = declare(
    "agent.remove", agents.ChangeAgent, Done, Needs.USER, "Forget an agent. Its threads stay."
)
AGENT_INSTALL = declare(
    "agent.install",
    agents.ChangeAgent,
    agents.Agent,
    Needs.USER,
    "Install an agent's pinned package into the data folder, and enable it.",
)
AGENT_INSTALLATION = declare(
    "agent.installation",
    agents.ShowAgent,
    agents.Installation,
    Needs.USER,
    "Say how far an install has come.",
)
AGENT_CANCEL_INSTALL = declare(
    "agent.cancel_install",
    agents.ChangeAgent,
    Done,
    Needs.USER,
    "Give up an install. Nothing of it remains.",
)
AGENT_SIGN_IN = declare(
    "agent.sign_in",
    terminals.SignIn,
    terminals.Terminal,
    Needs.USER,
    "Run the agent's own sign-in in a terminal. It is probed again when that ends.",
)
ROUTE_LIST = declare("route.list", PageRequest, Page[routes.Route], Needs.USER, "List routes.")
ROUTE_ADD = declare(
    "route.add", routes.AddRoute, routes.Route, Needs.USER, "Add or change a route."
)
ROUTE_SET_KEY = declare(
    "route.set_key",
    routes.SetRouteKey,
    routes.Route,
    Needs.USER,
    "Put a route's key into the keyring.",
)
ROUTE_CHECK = declare(
    "route.check",
    routes.ShowRoute,
    routes.RouteCheck,
    Needs.USER,
    "Ask a route's endpoint for its models.",
)
ROUTE_REMOVE = declare(
    "route.remove",
    routes.ChangeRoute,
    Done,
    Needs.USER,
    "Forget a route and its key. Threads that use it are blocked.",
)
KEYRING_STATUS = declare(
    "keyring.status",
    Request,
    routes.KeyringStatus,
    Needs.USER,
    "Say whether there is a keyring for keys.",
)
