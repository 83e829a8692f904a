"""A genome as the nodes and links that a picture has room for."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from evoarena.agents.layered import Mlp
from evoarena.agents.neat_agent import Neat
from evoarena.envs.task import Task

MOST_PER_COLUMN = 28
_MOST_COLUMNS = 14
_MOST_LINKS = 260
Link = tuple[int, int, float]


class Network(NamedTuple):
    """A node is known by its slot, which is its place in `Stage.activity`."""

    columns: list[list[int]]  # the inputs, any hidden nodes by depth, the outputs
    links: list[Link]  # source, target and weight; the weakest first
    names: dict[int, str]
    all_nodes: int
    all_links: int

    @property
    def hidden(self) -> list[int]:
        return [slot for column in self.columns[1:-1] for slot in column]

    @property
    def left_out(self) -> str:
        counts = (
            (sum(map(len, self.columns)), self.all_nodes, "nodes"),
            (len(self.links), self.all_links, "links"),
        )
        parts = [f"{shown:,} of {total:,} {what}" for shown, total, what in counts if shown < total]
        return f"the strongest {', '.join(parts)}" if parts else ""


def network_of(agent: Any, genomes: Any, task: Task | None) -> Network | None:
    """Of the first genome. None if the agent is not a network."""
    if isinstance(agent, Mlp):
        columns, sources, targets, weights = _layered(agent, genomes[0])
    elif isinstance(agent, Neat):
        columns, sources, targets, weights = _evolved(agent, genomes[:1])
    else:
        return None
    names = _names(columns[0], columns[-1], agent, task)
    all_nodes, sizes = sum(map(len, columns)), abs(weights)
    slots = 1 + max(map(max, columns))
    strength = np.bincount(sources, sizes, slots) + np.bincount(targets, sizes, slots)
    columns = [
        sorted(sorted(column, key=lambda slot: -strength[slot])[:MOST_PER_COLUMN])
        for column in [*columns[:-1][: _MOST_COLUMNS - 1], columns[-1]]
    ]
    shown = np.concatenate(columns)
    kept = np.flatnonzero(np.isin(sources, shown) & np.isin(targets, shown))
    kept = kept[sizes[kept].argsort(kind="stable")[-_MOST_LINKS:]]
    links = list(zip(sources[kept].tolist(), targets[kept].tolist(), weights[kept].tolist(), strict=True))
    return Network(columns, links, names, all_nodes, len(weights))


def _layered(agent: Mlp, genome: np.ndarray) -> tuple[list[list[int]], np.ndarray, np.ndarray, np.ndarray]:
    columns = [list(range(start, end)) for start, end in pairwise([0, *np.cumsum(agent.sizes).tolist()])]
    del columns[0][agent.interface.inputs :]
    feeders = [
        columns[0] + columns[1][: agent.memory],
        *columns[1:-1],
    ]  # memory is the first hidden layer's past
    sources = [np.tile(feeding, len(fed)) for feeding, fed in zip(feeders, columns[1:], strict=True)]
    targets = [np.repeat(fed, len(feeding)) for feeding, fed in zip(feeders, columns[1:], strict=True)]
    weights = [layer.weights.ravel() for layer in agent.layers(genome)]
    return columns, np.concatenate(sources), np.concatenate(targets), np.concatenate(weights)


def _evolved(agent: Neat, genomes: Any) -> tuple[list[list[int]], np.ndarray, np.ndarray, np.ndarray]:
    """Only the nodes and links that can reach an output."""
    wiring, inputs = agent.layout(genomes), agent.interface.inputs
    first_hidden = inputs + agent.settings.outputs
    sources, targets = wiring["source"], np.repeat(wiring["slot"], np.diff(wiring["first_link"]))
    depths = dict.fromkeys(wiring["slot"].tolist(), 1)
    for source, target in zip(sources.tolist(), targets.tolist(), strict=True):  # in the order of evaluation
        if not agent.has_memory:
            depths[target] = max(depths[target], depths.get(source, 0) + 1)
    by_depth: dict[int, list[int]] = {}
    for slot, depth in depths.items():
        if slot >= first_hidden:
            by_depth.setdefault(depth, []).append(slot)
    columns = [
        list(range(inputs)),
        *map(by_depth.__getitem__, sorted(by_depth)),
        list(range(inputs, first_hidden)),
    ]
    return columns, sources, targets, wiring["weight"]


def _names(inputs: list[int], outputs: list[int], agent: Any, task: Task | None) -> dict[int, str]:
    own_inputs, own_outputs = (task.names() if task else None) or ([], [])
    output = "action" if agent.interface.actions.is_choice.all() and len(outputs) > 1 else "output"
    names: dict[int, str] = {}
    for slots, own, word in (inputs, own_inputs, "input"), (outputs, own_outputs, output):
        labels = own if len(own) == len(slots) else (f"{word} {index}" for index in range(len(slots)))
        names |= zip(slots, labels, strict=True)
    return names
