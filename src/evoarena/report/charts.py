"""The matplotlib figures. None touches pyplot, so they need no display and leave a user's own plots alone."""

import io
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib
import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from evoarena.drawing.colours import (
    AMBER,
    BLUE,
    FAINT,
    GREEN,
    INK,
    MUTED,
    PAPER,
    RULE,
    SKY,
    WHITE,
    series,
    tint,
)
from evoarena.drawing.words import compact, shortened

History = Mapping[str, np.ndarray]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_MOST_POINTS = 400
_MOST_CLASSES = 12
_CAT_TO_MOUSE = tint(AMBER, 0.75, WHITE), PAPER, tint(BLUE, 0.85, WHITE)
_STYLE: Any = {
    **matplotlib.rcParamsDefault,
    "font.size": 10,
    "text.parse_math": False,  # a column named "$ per m$" is not a formula
    "text.color": INK,
    "text.hinting": "none",
    "axes.edgecolor": FAINT,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": RULE,
    "xtick.color": FAINT,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "ytick.left": False,
    "legend.frameon": False,
    "legend.handlelength": 1.2,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "svg.hashsalt": "evoarena",
}
del _STYLE["backend"]


def _styled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @wraps(function)
    def with_style(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            return function(*arguments, **options)

    return with_style


class Chart(Figure):
    """A matplotlib figure that a notebook shows without pyplot."""

    @_styled
    def _repr_svg_(self) -> str:
        text = io.StringIO()
        self.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        return text.getvalue()


def _chart(
    x_label: str, y_label: str, height: float = 3.2, left: float = 0.15, top: float = 0.45
) -> tuple[Chart, Any]:
    """Margins are fixed, since working them out would draw each figure twice."""
    chart = Chart((5, height))
    axes = chart.add_axes((left, 0.5 / height, 0.97 - left, 1 - (0.5 + top) / height))
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.yaxis.set_label_coords((0.035 - left) / (0.97 - left), 0.5)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: compact(value)))
    return chart, axes


def _over_generations(y_label: str) -> tuple[Chart, Any]:
    chart, axes = _chart("generation", y_label)
    axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    return chart, axes


def _legend(axes: Any, columns: int = 4) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(-0.02, 1), ncols=columns, borderaxespad=0.2)


def _plot(axes: Any, history: History, column: str, label: str, colour: str, width: float) -> None:
    known = np.isfinite(history[column])
    xs, ys = history["generation"][known], history[column][known]
    if len(xs) > _MOST_POINTS:
        starts = np.linspace(0, len(xs), _MOST_POINTS, endpoint=False).astype(int)
        xs, ys = (np.add.reduceat(values, starts) / np.diff([*starts, len(xs)]) for values in (xs, ys))
    axes.plot(
        xs, ys, color=colour, linewidth=width, label=label, marker="o" if len(xs) < 4 else "", markersize=4
    )


def _mark_references(axes: Any, references: Mapping[str, Any]) -> None:
    """Those near the curves: one far away would flatten them."""
    low, high = axes.get_ylim()
    for name, score in references.items():
        if 2 * low - high <= score["mean"] <= 2 * high - low:
            axes.axhline(score["mean"], color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)), zorder=1)
            place = {
                "xy": (0.01 if name == "scripted" else 0.99, score["mean"]),
                "xycoords": ("axes fraction", "data"),
            }
            look = {"color": MUTED, "size": 9, "ha": "left" if name == "scripted" else "right"}
            axes.annotate(name, **place, xytext=(0, 3), textcoords="offset points", **look)
    axes.margins(y=0.09)


@_styled
def learning_curves(
    history: History,
    references: Mapping[str, Any],
    edits: Sequence[int],
    side: str = "",
    label: str = "return",
) -> Chart:
    chart, axes = _over_generations(label)
    prefix, strong = f"{side}_" * bool(side), AMBER if side == "cat" else BLUE
    _plot(axes, history, f"{prefix}mean", "training mean", FAINT, 1.2)
    _plot(axes, history, f"{prefix}best", "training best", tint(AMBER, 0.5) if side == "cat" else SKY, 1.2)
    _plot(axes, history, f"{prefix}validation" if side else "champion", "validation", strong, 2.2)
    for generation in edits:
        axes.axvline(generation + 0.5, color=AMBER, linewidth=1, linestyle=":")
    _mark_references(axes, references)
    _legend(axes)
    return chart


@_styled
def species_over_time(history: History) -> Chart:
    chart, axes = _over_generations("species")
    _plot(axes, history, "species", "species alive", GREEN, 1.8)
    axes.fill_between(*axes.lines[0].get_data(), color=tint(GREEN, 0.12, WHITE), zorder=0)
    axes.set_ylim(0, axes.get_ylim()[1] + 0.5)
    axes.yaxis.get_major_locator().set_params(integer=True)
    _legend(axes)
    return chart


@_styled
def network_size(history: History) -> Chart:
    chart, axes = _over_generations("mean per genome")
    _plot(axes, history, "links", "links", BLUE, 1.8)
    _plot(axes, history, "nodes", "nodes", AMBER, 1.8)
    axes.set_ylim(bottom=0)
    _legend(axes)
    return chart


def _heat_map(
    axes: Any, cells: np.ndarray, names: Sequence[str], shades: Sequence[str], digits: int, most_ticks: int
) -> Any:
    ramp = LinearSegmentedColormap.from_list("evoarena", shades)
    mesh = axes.imshow(cells, ramp, vmin=0, aspect="auto", interpolation="none")
    every = -(-len(names) // most_ticks)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks(range(0, len(names), every), names[::every])
    axes.grid(False)
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)
    for (row, column), value in np.ndenumerate(cells) if len(names) <= 8 else ():
        dark = sum(mesh.to_rgba(value)[:3]) < 1.6
        axes.text(column, row, f"{value:.{digits}f}", ha="center", va="center", color=WHITE if dark else INK)
    return mesh


@_styled
def era_table(eras: Mapping[str, Any]) -> Chart:
    """How far each era's cat ends from each era's mouse."""
    chart, axes = _chart("the mouse's generation", "the cat's generation", height=4, top=0.1)
    names = [f"{generation:,}" for generation in eras["generations"]]
    mesh = _heat_map(axes, np.array(eras["distances"], float), names, _CAT_TO_MOUSE, 2, 8)
    axes.set_position((0.15, 0.125, 0.68, 0.85))
    bar: Any = chart.colorbar(mesh, chart.add_axes((0.86, 0.125, 0.025, 0.85)), label="final distance")
    bar.locator = MaxNLocator(4)
    bar.outline.set_visible(False)
    return chart


@_styled
def predictions(assessment: Mapping[str, Any]) -> Chart:
    target, actual, predicted = (
        shortened(str(assessment["target"]), 36),
        assessment["actual"],
        assessment["predicted"],
    )
    labels = f"actual {target}", f"predicted {target}"
    if assessment["kind"] == "regression":
        chart, axes = _chart(*labels, height=4, left=0.16, top=0.1)
        axes.scatter(actual, predicted, 22, BLUE, alpha=0.55, linewidths=0)
        ends = [np.nanmin([*actual, *predicted]), np.nanmax([*actual, *predicted])]
        axes.plot(ends, ends, color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)))
        axes.grid(axis="x")
        return chart
    chart, axes = _chart(*labels, height=4, left=0.26, top=0.1)
    pairs = Counter(zip(map(str, predicted), map(str, actual), strict=True))
    classes = sorted(name for name, _ in Counter(map(str, [*actual, *predicted])).most_common(_MOST_CLASSES))
    counts = np.array([[pairs[guess, truth] for truth in classes] for guess in classes])
    _heat_map(axes, counts, [shortened(name, 10) for name in classes], [WHITE, BLUE], 0, _MOST_CLASSES)
    axes.set_xticks(range(len(classes)), [shortened(name, max(3, 38 // len(classes))) for name in classes])
    return chart


@_styled
def comparison_curves(comparison: Mapping[str, Any]) -> Chart:
    """A thin line per seed, and their mean. A run that stopped early keeps its last score."""
    chart, axes = _chart("training steps", "validation return", height=3.4, top=0.5)
    for index, row in enumerate(comparison["rows"]):
        curves = [(curve["steps"], curve["champion"]) for curve in row["curves"]]
        for curve in curves if len(curves) > 1 else ():
            axes.plot(*curve, color=series(index), linewidth=0.7, alpha=0.35)
        steps = np.linspace(max(xs[0] for xs, _ in curves), max(xs[-1] for xs, _ in curves), _MOST_POINTS)
        mean = np.mean([np.interp(steps, *curve) for curve in curves], axis=0)
        axes.plot(
            steps,
            mean,
            "-o",
            color=series(index),
            linewidth=2.2,
            markersize=5,
            markevery=[-1],
            label=row["agent"],
        )
    _mark_references(axes, comparison["references"])
    _legend(axes, 5)
    return chart
