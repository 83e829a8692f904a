"""The plugin for a user's own neat-python script."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evoarena.neat.plugin import Evaluator, load_config, to_policy
    from evoarena.neat.reporter import Reporter

__all__ = ["Evaluator", "Reporter", "load_config", "to_policy"]


def __getattr__(name: str) -> Any:
    # Training imports this package for its configs, and the plugin imports training.
    if name not in __all__:
        raise AttributeError(f"module 'evoarena.neat' has no attribute {name!r}")
    return getattr(
        importlib.import_module(f"evoarena.neat.{'reporter' if name == 'Reporter' else 'plugin'}"), name
    )
