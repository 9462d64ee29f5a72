"""The operations of linked nodes."""

from treadle_engine.contracts import nodes
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Done, Mutation, Page, PageRequest
from treadle_engine.contracts.operations.registry import declare

NODE_LIST = declare(
    "node.list", PageRequest, Page[nodes.NodeInfo], Needs.USER, "List the linked nodes."
)
NODE_SHOW = declare(
    "node.show", nodes.ShowNode, nodes.NodeInfo, Needs.USER, "Show a node, its state and grants."
)
NODE_ADD = declare(
    "node.add",
    nodes.AddNode,
    nodes.NodeInfo,
    Needs.USER,
    "Link to another engine over SSH, and record its identity.",
)
NODE_CONNECT = declare(
    "node.connect", nodes.ChangeNode, nodes.NodeInfo, Needs.USER, "Try to reach a node now."
)
NODE_REMOVE = declare(
    "node.remove",
    nodes.RemoveNode,
    Done,
    Needs.USER,
    "Revoke a node: end its link and its grants, and refuse it from now on.",
)
NODE_READMIT = declare(
    "node.readmit",
    nodes.ChangeNode,
    nodes.NodeInfo,
    Needs.USER,
    "Let a revoked node link again, with no grants.",
)
NODE_GRANT = declare(
    "node.grant",
    nodes.ChangeNodeGrants,
    nodes.NodeInfo,
    Needs.USER,
    "Let a node describe, or send to, a thread's address.",
)
NODE_UNGRANT = declare(
    "node.ungrant", nodes.ChangeNodeGrants, nodes.NodeInfo, Needs.USER, "Take grants from a node."
)
NODE_OUTBOX = declare(
    "node.outbox",
    nodes.ListOutbox,
    Page[nodes.Outgoing],
    Needs.USER,
    "List the notes and replies that wait for other nodes, oldest first.",
)
NODE_LISTEN = declare(
    "node.listen",
    Mutation,
    Done,
    Needs.USER,
    "Open the private socket through which `treadle node link` joins another node.",
)
