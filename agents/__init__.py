"""What is evolved: each agent turns a genome and observations into actions."""

import pkgutil
from typing import TYPE_CHECKING, Any

from evoarena.errors import unknown

if TYPE_CHECKING:
    from evoarena.agents.agent import Agent

AGENTS: dict[str, Any] = {}


def register_agent(name: str, entry_point: Any) -> None:
    """Make an `Agent` subclass, or its "module:Class" name, available as `agent=name`."""
    AGENTS[name] = entry_point


def agent_class(name: str) -> "type[Agent]":
    if name not in AGENTS:
        raise unknown("agent", name, AGENTS)
    return pkgutil.resolve_name(AGENTS[name]) if isinstance(AGENTS[name], str) else AGENTS[name]


register_agent("table", "evoarena.agents.table:Table")
register_agent("mlp", "evoarena.agents.layered:Mlp")
register_agent("rnn", "evoarena.agents.layered:Rnn")
register_agent("neat", "evoarena.agents.neat_agent:Neat")
register_agent("vector", "evoarena.agents.vector:Vector")
