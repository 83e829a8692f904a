"""Who plays a task when the user names nobody."""

from contextlib import suppress
from pathlib import Path

from evoarena import references
from evoarena.errors import UserError
from evoarena.harness.source import EnvSource
from evoarena.policy import Policy
from evoarena.report.episodes import Cast
from evoarena.runs.champions import load, read_champion, role_of, zoo


def find_champion(source: EnvSource, named: str | Path | None) -> tuple[str, Cast]:
    """The one named, else the zoo's best that fits, else a reference policy."""
    spaces, role = (
        (source.interface.observation_space, source.interface.action_space),
        source.args.get("role", "cat"),
    )
    if named is not None and named not in references.NAMES:
        policy = load(named, role=role)
        policy.check_fits(*spaces)
        return str(named), Cast.of(policy)
    fitting = {}
    for name, path in zoo().items():
        if named is None and path.parent.name == source.name:
            with suppress(UserError):
                policy = read_champion(path)
                policy.check_fits(*spaces)
                if role_of(policy) in (role, None):
                    fitting[name] = policy
    if fitting:
        best = max(fitting, key=lambda name: _merit(fitting[name], source))
        return best, Cast.of(fitting[best])
    name = str(named or references.available(source)[-1])
    return f"{name} play", Cast.of(references.reference(name, source))


def _merit(policy: Policy, source: EnvSource) -> tuple[bool, float]:
    """One that was trained with the same arguments comes first."""
    return policy.about.get("env_args", {}) == source.args, policy.about.get("validation") or 0
