"""Fast neuroevolution: small games as Gymnasium envs, and one harness for any agent.

Importing this registers the envs. Everything heavy loads on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

from evoarena.envs import register_task
from evoarena.errors import UserError

if TYPE_CHECKING:
    from evoarena.comparison import compare
    from evoarena.evaluation import evaluate
    from evoarena.prediction import predict
    from evoarena.runs.champions import load
    from evoarena.training.train import train

__all__ = ["UserError", "compare", "evaluate", "load", "predict", "register_task", "train"]

_HOMES = {
    "compare": "evoarena.comparison",
    "evaluate": "evoarena.evaluation",
    "load": "evoarena.runs.champions",
    "predict": "evoarena.prediction",
    "train": "evoarena.training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evoarena' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
