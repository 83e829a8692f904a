"""Dots levels like those that people draw: walls that touch, cross and form dead ends, with a way through."""

import numpy as np

WIDTH, HEIGHT, START, GOAL = 1000, 800, (975, 775), (100, 100)
CELL, CLEARANCE, LONGEST_WAY = 20, 30, 3000


def drawn_level(seed: int) -> list[list[float]]:
    """Three to ten walls that leave a way 60 wide, and from 1,700 to 3,000 long; the direct one is 1,105."""
    rng = np.random.default_rng(seed)
    while True:
        kinds = [_stroke, _barrier, _barrier, _pocket]
        walls = np.concatenate([rng.choice(kinds)(rng) for _ in range(rng.integers(3, 6))])
        walls = walls.clip(0, [WIDTH, HEIGHT] * 2).round()
        walls = walls[(walls[:, :2] != walls[:, 2:]).any(axis=1)]
        if 3 <= len(walls) <= 10 and 1700 < _way_length(walls) <= LONGEST_WAY:
            return walls.tolist()


def _stroke(rng: np.random.Generator) -> np.ndarray:
    middle, half = rng.uniform(0, [WIDTH, HEIGHT]), rng.uniform(100, 300) * _unit(rng.uniform(0, np.pi))
    return np.array([[*middle - half, *middle + half]])


def _barrier(rng: np.random.Generator) -> np.ndarray:
    """From a border across most of the world."""
    along, ends = rng.uniform(0.2, 0.85), [0, rng.uniform(0.5, 0.8)]
    ends = ends if rng.random() < 0.5 else [1 - end for end in ends]
    wall = [along, ends[0], along, ends[1]] if rng.random() < 0.5 else [ends[0], along, ends[1], along]
    return np.array([wall]) * [WIDTH, HEIGHT, WIDTH, HEIGHT]


def _pocket(rng: np.random.Generator) -> np.ndarray:
    """A dead end that opens roughly towards the start."""
    middle, angle = rng.uniform([250, 200], [750, 600]), rng.uniform(-0.5, 2)
    depth, side = rng.uniform(150, 300) * _unit(angle), rng.uniform(80, 200) * _unit(angle + np.pi / 2)
    corners = middle + np.array([side + depth, side, -side, depth - side]) - depth / 2
    return np.hstack([corners[:-1], corners[1:]])


def _unit(angle: float) -> np.ndarray:
    return np.array([np.cos(angle), np.sin(angle)])


def _way_length(walls: np.ndarray) -> float:
    axes = np.arange(CELL / 2, WIDTH, CELL), np.arange(CELL / 2, HEIGHT, CELL)
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    blocked = np.zeros(points.shape[:2], bool)
    for start, span in zip(walls[:, :2], walls[:, 2:] - walls[:, :2], strict=True):
        along = ((points - start) @ span / (span @ span)).clip(0, 1)
        blocked |= np.linalg.norm(points - start - along[..., None] * span, axis=-1) < CLEARANCE
    blocked[[0, -1]] = blocked[:, [0, -1]] = True
    lengths = np.full(blocked.shape, np.inf)
    lengths[START[0] // CELL, START[1] // CELL] = 0
    moves = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
    for _ in range(LONGEST_WAY // CELL):
        lengths = np.min([np.roll(lengths, move, (0, 1)) + CELL * np.hypot(*move) for move in moves], axis=0)
        lengths[blocked] = np.inf
    return float(lengths[GOAL[0] // CELL, GOAL[1] // CELL])
