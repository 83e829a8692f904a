"""The page that `compare` writes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evoarena.comparison import scored_on, yardsticks
from evoarena.drawing.colours import FAINT, series
from evoarena.report.charts import comparison_curves
from evoarena.report.page import Figure, score_bars, write_page


def write_comparison_page(path: str | Path, comparison: Mapping[str, Any]) -> None:
    agents = [(row["agent"], row, series(index)) for index, row in enumerate(comparison["rows"])]
    references = [(label, score, FAINT) for label, score in reversed(yardsticks(comparison).items())]
    caption = (
        "The champion's validation return. Thick lines are means over the seeds, and thin ones single seeds."
    )
    write_page(
        Path(path),
        "comparison.html",
        comparison=comparison,
        scored_on=scored_on(comparison),
        bars=score_bars(agents + references),
        curves=Figure.of("curves", comparison_curves(comparison), "Learning", caption),
    )
