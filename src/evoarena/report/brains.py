"""Pictures of brains: layers, a ring of neurons, a table of choices, or a plain vector."""

from functools import cache, cached_property
from typing import Any

import numpy as np

from evoarena.agents.table import Table
from evoarena.agents.vector import Vector
from evoarena.drawing import Canvas
from evoarena.drawing.canvas import Align, Rect
from evoarena.drawing.colours import BLUE, INK, MUTED, RED, WHITE, signed, tint
from evoarena.drawing.raster import picture, text_width
from evoarena.drawing.words import shortened
from evoarena.envs.cat_mouse import CatMouse
from evoarena.envs.task import Task
from evoarena.report.networks import Network, network_of
from evoarena.report.plain_brains import draw_table, draw_vector

_LEGEND = 30
_LIT_LINKS = 24


def draw_brain(agent: Any, genomes: Any, task: Task | None, width: float = 520) -> Canvas | None:
    """The first genome. None for an agent that has no picture."""
    if isinstance(agent, Table):
        return draw_table(agent, genomes, task)
    if isinstance(agent, Vector):
        return draw_vector(agent, genomes[0], task)
    if (network := network_of(agent, genomes, task)) is None:
        return None
    ring = _suits_a_ring(agent, task)
    height = 0.92 * width if ring else max(340, 110 + 20 * max(map(len, network.columns)))
    return NetworkPicture(network, width, height, ring).still()


class LiveBrain:
    """A brain for a window. What never changes is painted once, and only its activity for each frame."""

    def __init__(self, agent: Any, genomes: Any, task: Task | None, place: Rect) -> None:
        self._agent, self._genomes, self._task, self._size = agent, genomes, task, (place.width, place.height)
        network = network_of(agent, genomes, task)
        self._network = network and NetworkPicture(network, *self._size, _suits_a_ring(agent, task))

    @cached_property
    def _backdrop(self) -> np.ndarray:
        page = Canvas.page(*self._size)
        still = (
            self._network.still(as_backdrop=True)
            if self._network
            else draw_brain(self._agent, self._genomes, self._task)
        )
        if still:
            page.inset(still, Rect(0, 0, *self._size))
        return np.array(picture(page))

    def draw(self, activity: np.ndarray | None) -> Canvas:
        page = Canvas.page(*self._size)
        page.image(0, 0, *self._size, self._backdrop)
        if self._network:
            self._network.light_up(page, activity)
        return page


def _suits_a_ring(agent: Any, task: Task | None) -> bool:
    return agent.has_memory or isinstance(task, CatMouse)


class NetworkPicture:
    """A link is blue if positive and red if negative, and as wide as it is strong."""

    def __init__(self, network: Network, width: float, height: float, ring: bool) -> None:
        self._network, self._width, self._height, self._ring = network, width, height, ring
        ends = network.columns[0], network.columns[-1]
        self._labels = {slot: shortened(network.names[slot], 18) for slots in ends for slot in slots}
        self._margins = [
            20 + max(text_width(self._labels[slot], 13, bold=slots is ends[1]) for slot in slots)
            for slots in ends
        ]
        self._middle = complex((self._margins[0] + width - self._margins[1]) / 2, (height - _LEGEND) / 2)
        self._places, pitch = self._on_a_ring() if ring else self._in_columns()
        self._radius, self._text_size = min(8, 0.36 * pitch), min(13, 0.9 * pitch)
        sizes = [abs(weight) for *_, weight in network.links] or [1]
        # In a dense net, a few huge weights would leave all the others faint.
        self._strongest = sizes[-1 - len(sizes) // 40] or 1
        self._route = cache(self._curve)
        self._widest = float(np.interp(len(network.links), (12, 60, 260), (5, 3.5, 2.4)))

    def _in_columns(self) -> tuple[dict[int, complex], float]:
        columns, room = self._network.columns, self._height - _LEGEND - 8
        xs = np.linspace(self._margins[0], self._width - self._margins[1], len(columns))
        places: dict[int, complex] = {}
        for index, (x, column) in enumerate(zip(xs.tolist(), columns, strict=True)):
            if 0 < index < len(columns) - 1:
                column = sorted(column, key=lambda slot: self._height_of_sources(slot, places))
            # Lone nodes take turns above and below the middle, or links would run through them.
            lift = 0.16 * room * (-1) ** index if len(column) == 1 and 0 < index < len(columns) - 1 else 0
            pitch = min(room / len(column), 0.3 * room)
            for rank, slot in enumerate(column):
                places[slot] = complex(x, self._middle.imag + lift + pitch * (rank - (len(column) - 1) / 2))
        return places, room / max(map(len, columns))

    def _height_of_sources(self, slot: int, places: dict[int, complex]) -> float:
        heights = [
            places[source].imag
            for source, target, _ in self._network.links
            if target == slot and source in places
        ]
        return sum(heights) / len(heights) if heights else self._middle.imag

    def _on_a_ring(self) -> tuple[dict[int, complex], float]:
        """Inputs on the left and outputs on the right, where their names have room, and hidden nodes between."""
        inputs, outputs, hidden = self._network.columns[0], self._network.columns[-1], self._network.hidden
        half = (len(hidden) + 1) // 2
        seats = [*inputs[::-1], None, *hidden[:half], None, *outputs, None, *hidden[half:], None]
        radius = min((self._width - sum(self._margins)) / 2, self._middle.imag - 22)
        turns = (np.arange(len(seats)) - (len(inputs) - 1) / 2) / len(seats)
        spots = (self._middle - radius * np.exp(2j * np.pi * turns)).tolist()
        places = {slot: spot for slot, spot in zip(seats, spots, strict=True) if slot is not None}
        return places, 2 * np.pi * radius / len(seats)

    def _curve(self, source: int, target: int) -> np.ndarray:
        """A cubic Bézier curve."""
        start, end = self._places[source], self._places[target]
        if source == target:
            outwards = (start - self._middle) / (abs(start - self._middle) or 1)
            pulls = start + 26 * outwards * (1 + 0.7j), start + 26 * outwards * (1 - 0.7j)
        elif self._ring:
            pulls = start + 0.4 * (self._middle - start), end + 0.4 * (self._middle - end)
        elif (across := (end - start).real) > 0:
            pulls = start + 0.42 * across, end - 0.42 * across
        else:
            pulls = start - 44, end - 44
        along = np.linspace(0, 1, 17)
        back = 1 - along
        return (
            back**3 * start + 3 * back**2 * along * pulls[0] + 3 * back * along**2 * pulls[1] + along**3 * end
        )

    def _share(self, weight: float) -> float:
        return min(1, abs(weight) / self._strongest)

    def _draw_link(self, page: Canvas, source: int, target: int, weight: float, colour: str) -> None:
        route = self._route(source, target)
        page.line(route.real, route.imag, colour, 0.6 + (self._widest - 0.6) * self._share(weight))

    def still(self, as_backdrop: bool = False) -> Canvas:
        """A backdrop, for `light_up`, has pale links and no nodes."""
        boldness = 0.45 if as_backdrop else 1
        page, network = Canvas.page(self._width, self._height), self._network
        palest = 0.55 if len(network.links) < 60 else 0.08
        for source, target, weight in network.links:
            strength = palest + (1 - palest) * self._share(weight) ** 1.5
            colour = tint(BLUE if weight > 0 else RED, round(boldness * strength, 2), WHITE)
            self._draw_link(page, source, target, weight, colour)
        for slot, place in () if as_backdrop else self._places.items():
            page.circle(
                place.real, place.imag, self._radius, WHITE if slot in self._labels else MUTED, INK, 1.3
            )
        for slot, label in self._labels.items():
            self._draw_label(page, self._places[slot], label, slot >= network.columns[-1][0])
        y = self._height - 11
        for x, colour, label in (8, BLUE, "positive"), (98, RED, "negative"):
            page.line([x, x + 18], [y, y], colour, 3)
            page.text(x + 24, y, label, MUTED, 12, "left")
        page.text(
            self._width - 6, y, network.left_out, MUTED, 12 if len(network.left_out) < 36 else 9, "right"
        )
        return page

    def _draw_label(self, page: Canvas, place: complex, label: str, is_output: bool) -> None:
        outwards = (
            (place - self._middle) / abs(place - self._middle) if self._ring else (-1) ** (not is_output)
        )
        spot = place + (self._radius + 6) * outwards
        align: Align = "left" if outwards.real > 0 else "right"
        page.text(spot.real, spot.imag, label, INK, self._text_size, align, bold=is_output)

    def light_up(self, page: Canvas, values: np.ndarray | None) -> None:
        """Nodes take the colour of their values, and the links that carry most stand out."""
        activity = np.zeros(max(self._places) + 1) if values is None else np.nan_to_num(values).clip(-1, 1)
        signals = sorted((abs(activity[link[0]] * link[2]), link) for link in self._network.links)[
            -_LIT_LINKS:
        ]
        for signal, (source, target, weight) in signals:
            if signal > 0.04 * self._strongest:
                strength = round(0.5 + 0.5 * float(signal / signals[-1][0]), 1)
                self._draw_link(
                    page, source, target, weight, tint(BLUE if weight > 0 else RED, strength, WHITE)
                )
        spots = np.array(list(self._places.values()))
        page.circle(
            spots.real, spots.imag, self._radius + 0.5, [signed(activity[slot]) for slot in self._places], INK
        )
