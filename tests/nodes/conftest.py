import pytest

from tests.nodes.far_node import FarNode


@pytest.fixture
async def far(world, machine):
    """The engine on `machine`, which knows the world's as "laptop"."""
    node = FarNode(machine)
    yield node
    await node.close()
