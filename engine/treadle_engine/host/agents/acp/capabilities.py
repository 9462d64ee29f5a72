"""What an ACP agent advertises in its reply to `initialize`."""

from acp import schema

from treadle_engine.contracts.agents import Ability
from treadle_engine.host.agents.wire import Json

STEER = "_session/steering"

_ALWAYS = ("session/cancel", "session/new", "session/prompt")
_OPTIONAL = ("close", "delete", "fork", "list", "resume")
_ABILITIES: dict[str, Ability] = {
    STEER: "steer",
    "session/load": "resume",
    "session/resume": "resume",
    "session/list": "list",
    "session/fork": "fork",
}


class Capabilities:
    def __init__(self, reply: Json) -> None:
        hello = schema.InitializeResponse.model_validate(reply)
        offered = hello.agent_capabilities or schema.AgentCapabilities()
        self.protocol_version = hello.protocol_version
        self.name = hello.agent_info.name if hello.agent_info else ""
        self.version = hello.agent_info.version if hello.agent_info else "unknown"
        self.methods = set(_ALWAYS)
        self.methods |= {
            f"session/{name}"
            for name in _OPTIONAL
            if getattr(offered.session_capabilities, name, None) is not None
        }
        if offered.load_session:
            self.methods.add("session/load")
        self.takes_folders = (
            getattr(offered.session_capabilities, "additional_directories", None) is not None
        )
        extensions = (offered.field_meta or {}) | (hello.field_meta or {})
        if extensions.get("steering", {}).get("supported"):
            self.methods.add(STEER)
        abilities = {ability for method, ability in _ABILITIES.items() if method in self.methods}
        if offered.prompt_capabilities and offered.prompt_capabilities.image:
            abilities.add("images")
        self.abilities = sorted(abilities)
