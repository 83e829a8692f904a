"""report.html, and its pictures for notebooks. Matplotlib and Pillow load on first use."""

import importlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evoarena.report.comparison_page import write_comparison_page
    from evoarena.report.pictures import Pictures

__all__ = ["Pictures", "write_comparison_page", "write_report"]

_HOMES = {"Pictures": "pictures", "write_comparison_page": "comparison_page"}


def write_report(run: Any, env: Any = None, env_args: Mapping[str, Any] | None = None) -> Path:
    """Write report.html and figures/ for a run folder, finished or not, or for what `train` returned."""
    from evoarena.report.pictures import Pictures
    from evoarena.report.run_page import write_run_page

    return write_run_page(Pictures(run, env, env_args))[0]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evoarena.report' has no attribute {name!r}")
    return getattr(importlib.import_module(f"evoarena.report.{_HOMES[name]}"), name)
