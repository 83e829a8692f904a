"""Every agent that fits an env, on the same step budget and the same test episodes."""

from evoarena.agents import AGENTS, agent_class
from evoarena.errors import UserError
from evoarena.harness.source import EnvSource


def fitting_agents(source: EnvSource) -> list[str]:
    return [name for name in AGENTS if _fits(name, source)]


def _fits(name: str, source: EnvSource) -> bool:
    try:
        agent_class(name)(source.interface)
    except UserError:
        return False
    return True
