"""Pictures of the agents that are not networks: the lookup table and the vector."""

import math
from typing import Any

import numpy as np

from evoarena.agents.interface import elements
from evoarena.agents.table import Table
from evoarena.drawing import Canvas
from evoarena.drawing.colours import BLUE, INK, MUTED, RULE, SERIES, WHITE, channels, series, tint
from evoarena.drawing.words import number, shortened
from evoarena.envs.task import Task

_MOST_CELLS_ACROSS = 40  # that can each hold a number
_MOST_GENES = 24


def draw_table(table: Table, genomes: np.ndarray, task: Task | None) -> Canvas:
    """The task's own chart, or a grid whose columns are the observation's first elements and rows the rest."""
    player = table.players(genomes[:1], 1)
    if chart := task and task.draw_choices(lambda observation: player.act([observation])[0]):
        return chart
    inputs, actions = (task.names() if task else None) or (
        [f"input {at}" for at in range(len(table.bases))],
        [],
    )
    grid, across, down = _as_grid(table, genomes[0], inputs)
    rows, columns = grid.shape
    cell, left, top = min(64, 460 / max(rows, columns)), 48, 68
    choices = min(table.genome_space.choices, len(SERIES))
    page = Canvas.page(520, top + rows * cell + 24 + 22 * math.ceil(choices / 4))
    page.text(left, 12, shortened(f"across: {across[0]}", 60), MUTED, align="left")
    page.text(left, 32, shortened(f"down: {down[0]}", 60), MUTED, align="left")
    fills = [tint(series(action), 0.45, WHITE) for action in range(len(SERIES))]
    first_action = int(table.interface.action_space.start)
    if max(rows, columns) > _MOST_CELLS_ACROSS:
        shades = np.array([list(channels(fill)) for fill in [*fills, WHITE]], np.uint8)
        pixels = shades[np.where(grid < 0, -1, grid % len(fills))]
        page.image(left, top, columns * cell, rows * cell, pixels, smooth=False)
    else:
        for (row, column), action in np.ndenumerate(grid):
            if action >= 0:
                x, y = left + column * cell, top + row * cell
                page.box(x + 0.5, y + 0.5, cell - 1, cell - 1, fills[action % len(fills)], rounding=cell / 10)
                page.text(x + cell / 2, y + cell / 2, str(action + first_action), INK, min(15, 0.62 * cell))
    for index in range(0, columns, math.ceil(30 / cell)):
        page.text(left + (index + 0.5) * cell, top - 11, str(across[1][index]), MUTED, 11)
    for index in range(0, rows, math.ceil(14 / cell)):
        page.text(left - 6, top + (index + 0.5) * cell, str(down[1][index]), MUTED, 11, "right")
    for action in range(choices):
        x, y = left + 116 * (action % 4), top + rows * cell + 24 + 22 * (action // 4)
        page.box(x, y - 7, 14, 14, fills[action], rounding=3)
        label = actions[action] if actions else f"action {action + first_action}"
        page.text(x + 20, y, shortened(label, 12), MUTED, align="left")
    return page


def _as_grid(table: Table, entries: np.ndarray, names: list[str]) -> tuple[np.ndarray, Any, Any]:
    """The actions, with -1 for no situation, and each axis as its title and its values."""
    low, bases = elements(table.interface.observation_space).low.astype(int), table.bases
    # The table's index takes each value modulo its range, and the chart runs from the lowest value.
    ordered = np.roll(entries.reshape(bases[::-1]), tuple(-low[::-1]), tuple(range(len(bases)))).ravel()
    if len(bases) == 1:
        columns = math.ceil(math.sqrt(len(ordered)))
        grid = np.pad(ordered, (0, -len(ordered) % columns), constant_values=-1).reshape(-1, columns)
        starts = low[0] + columns * np.arange(len(grid))
        return grid, (f"{names[0]}, added to the row's number", range(columns)), (names[0], starts)
    split = min(
        range(1, len(bases)), key=lambda at: abs(math.log(math.prod(bases[:at]) / math.prod(bases[at:])))
    )
    axes = [
        (", then ".join(names[part]), low[part][0] + np.arange(math.prod(bases[part])) % bases[part][0])
        for part in (slice(split), slice(split, None))
    ]
    return ordered.reshape(-1, math.prod(bases[:split])), axes[0], axes[1]


def draw_vector(agent: Any, genome: np.ndarray, task: Task | None) -> Canvas:
    """A bar for each gene, from its lowest value."""
    space, shown = agent.genome_space, min(len(genome), _MOST_GENES)
    low, high = (0, space.choices - 1) if space.choices else (space.low, space.high)
    genes = genome.clip(low, high)
    low, high = np.where(np.isfinite(low), low, genes.min()), np.where(np.isfinite(high), high, genes.max())
    shares = (genes - low) / np.maximum(high - low, 1e-9)
    names = ((task.names() if task else None) or ([], []))[1]
    page = Canvas.page(520, 28 * shown + 36)
    for gene in range(shown):
        y = 18 + 28 * gene
        page.text(
            104,
            y,
            shortened(names[gene], 13) if len(names) == len(genes) else f"gene {gene + 1}",
            align="right",
        )
        for share, colour in (1, RULE), (shares[gene], BLUE):
            page.box(114, y - 7, 330 * share, 14, colour, rounding=3)
        page.text(454, y, number(genes[gene]), MUTED, align="left")
    if shown < len(genes):
        page.text(114, 28 * shown + 20, f"and {len(genes) - shown:,} more", MUTED, align="left")
    return page
