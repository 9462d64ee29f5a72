"""What every fork starts with. Nothing here may read the environment or start a thread."""

import gc
from importlib import import_module

from treadle_engine.contracts.base import Model

MODULES = [
    "rich.console",
    "rich.table",
    "tests.support.world",
    "treadle_engine.client.blocking",
    "treadle_engine.host.agents.acp.adapter",
    "typer",
]


def build_validators(model):
    for subclass in model.__subclasses__():
        subclass.model_rebuild(raise_errors=False)
        build_validators(subclass)


gc.disable()
for name in MODULES:
    import_module(name)
build_validators(Model)
# A collection in a fork would touch, and so copy, all of this.
gc.freeze()
gc.enable()
