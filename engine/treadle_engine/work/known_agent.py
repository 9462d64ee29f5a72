"""All that the engine knows of one agent at one moment."""

import hashlib
import json
from dataclasses import dataclass
from typing import Literal

from treadle_engine.contracts.agents import (
    SHELL_AGENT,
    Ability,
    Agent,
    AgentLaunch,
    AgentProbe,
    AgentProfile,
    AgentProgram,
)
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.relay_models import Intent

Origin = Literal["built_in", "catalogue", "added"]


@dataclass(frozen=True)
class KnownAgent:
    name: str
    origin: Origin
    enabled: bool
    profile: AgentProfile
    launch: AgentLaunch
    program: AgentProgram | None
    probed_stamp: str | None = None
    probe: AgentProbe | None = None
    accepted: AgentProbe | None = None
    """The probe that the user enabled or revalidated."""
    failure: str | None = None
    """Why its program, as it is now, could not be probed."""
    host: str = LOCAL_HOST
    remembered: bool = False
    """Its host was not asked, so this is only what the store knows."""

    @property
    def title(self) -> str:
        # Two commands that the user added may share a profile, and must still be told apart.
        is_renamed = self.origin == "added" and self.name != self.profile.name
        return self.name if is_renamed else self.profile.title

    @property
    def signed_out(self) -> bool:
        return self.probe is not None and not self.probe.signed_in

    @property
    def state(self) -> Literal["ready", "signed_out", "disabled", "missing"]:
        if self.program is None and not self.remembered:
            return "missing"
        if not self.enabled:
            return "disabled"
        return "signed_out" if self.signed_out else "ready"

    @property
    def is_shell(self) -> bool:
        return self.name == SHELL_AGENT

    def can(self, ability: Ability) -> bool:
        return self.probe is not None and ability in self.probe.abilities

    def intents(self, *, foreign: bool = False, steerable: bool = True) -> list[Intent]:
        """What can be relayed to a thread of its. A foreign thread's own client shows no inbox."""
        if foreign and not self.can("resume"):
            return []
        takes: dict[Intent, bool] = {
            "follow_up": True,
            "steer": steerable and self.can("steer") and not self.profile.runs_commands,
            "message": not (foreign or self.profile.runs_commands),
        }
        return [intent for intent, is_taken in takes.items() if is_taken]

    def sign_in_command(self) -> list[str]:
        if not (words := self.profile.sign_in_command) or not self.launch.command:
            return []
        is_its_program = words[0] == self.profile.command[0]
        # A launcher such as `npx` needs the words that lead up to the agent's own arguments.
        own_arguments = self.profile.command[1:]
        launcher = [word for word in self.launch.command if word not in own_arguments]
        return [*launcher, *words[1:]] if is_its_program else words

    def lost_methods(self) -> list[str]:
        # A signed-out agent cannot show all that it can do.
        if self.probe is None or self.accepted is None or self.signed_out:
            return []
        return sorted(set(self.accepted.methods) - set(self.probe.methods))

    def describe(self) -> Agent:
        probe = self.probe
        return Agent(
            name=self.name,
            host=self.host,
            title=self.title,
            protocol=self.launch.protocol,
            command=self.launch.command,
            env_names=sorted(self.launch.env),
            origin=self.origin,
            state=self.state,
            enabled=self.enabled,
            path=self.program.path if self.program else None,
            version=probe.version if probe else None,
            capability_revision=capability_revision(self.accepted) if self.accepted else None,
            abilities=probe.abilities if probe else [],
            authorities={
                authority: support.enforcement
                for authority, support in self.profile.authorities.items()
            },
            models=probe.models if probe else [],
            default_model=probe.default_model if probe else None,
            takes_any_model=probe.takes_any_model if probe else False,
            options=probe.options if probe else [],
            runs_commands=self.profile.runs_commands,
            route_apis=list(self.profile.routes),
            package=self.profile.package if self.origin == "catalogue" else None,
            can_sign_in=bool(self.sign_in_command()),
        )


def capability_revision(probe: AgentProbe) -> str:
    facts = json.dumps([probe.profile.protocol, probe.version, sorted(probe.methods)])
    return hashlib.sha256(facts.encode()).hexdigest()[:16]
