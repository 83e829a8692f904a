"""The tasks' rules once more, as plain and slow as can be. Each function makes one transition in float64."""

import math

import numpy as np


def target_game(position, good, bad, action, sensed=4):
    """Returns the targets left, the observation and the reward."""
    move = np.array(action, float) / max(1, math.hypot(*action))
    position = np.clip(position + 0.05 * move, 0, 1)
    left = [[target for target in kind if math.dist(target, position) >= 0.03] for kind in (good, bad)]
    reward = 3 * (len(good) - len(left[0])) - 5 * (len(bad) - len(left[1]))
    observation = [*(2 * position - 1), *move]
    for kind in left:
        nearest = sorted(kind, key=lambda target: math.dist(target, position))[:sensed]
        for target in nearest:
            distance = math.dist(target, position)
            observation += list((target - position) / distance * 0.08 / (0.05 + distance))
        observation += [0, 0] * (sensed - len(nearest))
    return left, observation, reward


MOVES = {1: (-1, 0), 2: (0, 1), 3: (1, 0), 4: (0, -1)}


def grid_view(board, row, column):
    def at(r, c):
        return board[r][c] if 0 <= r < len(board) and 0 <= c < len(board[0]) else -1

    return [at(row, column)] + [at(row + down, column + right) for down, right in MOVES.values()]


def grid(board, row, column, action, rewards):
    """Eats from `board` in place. Returns the new square and the reward."""
    for_food, for_nothing, for_wall = rewards
    if action == 0:
        reward, board[row][column] = for_food if board[row][column] else for_nothing, 0
        return row, column, reward
    if action == 5:
        return row, column, 0
    if grid_view(board, row, column)[action] == -1:
        return row, column, for_wall
    return row + MOVES[action][0], column + MOVES[action][1], 0


GOAL = np.array([100.0, 100.0])


def ray_distance(origin, direction, wall):
    start, end = wall[:2], wall[2:]
    system = np.column_stack([direction, start - end])
    if abs(np.linalg.det(system)) < 1e-12:
        return math.inf
    distance, along = np.linalg.solve(system, start - origin)
    return distance if distance >= 0 and 0 <= along <= 1 else math.inf


def wall_distance(point, wall):
    start, span = wall[:2], wall[2:] - wall[:2]
    return math.dist(point, start + np.clip((point - start) @ span / (span @ span), 0, 1) * span)


def unit(degrees):
    return np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])


def dots_view(position, heading, walls):
    """The observation with the compass."""
    nearest = [
        min(ray_distance(position, unit(heading + 45 * ray), wall) for wall in walls) for ray in range(8)
    ]
    sees_goal = all(ray_distance(position, GOAL - position, wall) > 1 for wall in walls)
    bearing = math.atan2(*(GOAL - position)[::-1]) - math.radians(heading)
    return [max(0, 1 - distance / 250) for distance in nearest] + [
        sees_goal,
        math.cos(bearing),
        math.sin(bearing),
    ]


def dots(position, heading, speed, action, walls):
    """Returns the new position, heading and speed, and whether the dot has arrived and has died."""
    speed = min(10, max(0, speed + 0.5 * action[0]))
    heading += 8 * action[1]
    position = position + speed * unit(heading)
    arrived = math.dist(position, GOAL) <= 32.5
    return (
        position,
        heading,
        speed,
        arrived,
        not arrived and any(wall_distance(position, w) < 7.5 for w in walls),
    )


def dots_fitness(position, covered, has_seen_goal, arrived, steps):
    if arrived:
        return 4 - steps / 400
    return 2 - math.dist(position, GOAL) / math.hypot(1000, 800) if has_seen_goal else covered / 4000


def animal(place, velocity, action):
    """Returns the new place and velocity, and where it lands so exactly on a wall that rounding decides."""
    velocity = velocity + 0.5 * np.clip(action, -1, 1)
    moved = place + velocity
    return (
        np.clip(moved, 0, 2),
        np.where((moved < 0) | (moved > 2), 0, velocity),
        abs(abs(moved - 1) - 1) < 1e-6,
    )


def double_pole(state, action):
    force = 10 * action
    if abs(force) < 10 / 256:
        force = math.copysign(10 / 256, force)
    mass, length = np.array([0.1, 0.01]), np.array([0.5, 0.05])

    def rates(s):
        angle, spin = s[2::2], s[3::2]
        pull = 0.000002 * spin / (mass * length) - 9.8 * np.sin(angle)
        forces = mass * length * spin**2 * np.sin(angle) + 0.75 * mass * np.cos(angle) * pull
        cart = (force - 0.0005 * np.sign(s[1]) + forces.sum()) / (
            1 + (mass * (1 - 0.75 * np.cos(angle) ** 2)).sum()
        )
        poles = -0.75 / length * (cart * np.cos(angle) + pull)
        return np.array([s[1], cart, spin[0], poles[0], spin[1], poles[1]])

    for _ in range(2):
        k1 = rates(state)
        k2 = rates(state + 0.005 * k1)
        k3 = rates(state + 0.005 * k2)
        k4 = rates(state + 0.01 * k3)
        state = state + 0.01 / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return state
