"""The compiled loop that plays genomes on episodes. It is compiled once, for every task and agent."""

from typing import Any

import numpy as np

from evoarena.agents.brain import open_brain, seat, sense, think
from evoarena.envs.world import advance, open_world
from evoarena.harness.episodes import FIRST_MEASURE, RETURN, STEPS, TIMED_RETURN
from evoarena.kernels import LANES, convert, kernel, lane_bits, lane_of
from evoarena.kernels.blocks import block_size, copy_lane
from evoarena.kernels.compiling import compiled
from evoarena.kernels.packs import first_lane
from evoarena.kernels.records import take_next

ALL_LANES = 2**LANES - 1
STEPS_PER_CALL = 200_000  # of a block; then the caller gets a chance to notice Ctrl-C

# A job is an int64 array of these. A ticket is one genome and `run_length` consecutive episodes.
WORLD_HEADER, WORLD, STARTS, BRAIN_HEADER, BRAIN, RIVAL_HEADER, RIVAL = range(7)
STEP_LIMIT, RUN_LENGTH, SEATING = range(7, 10)
# Ways of seating. Lanes hold a ticket each, which spares copying genomes. Or they share one, which keeps a
# genome's episodes side by side. Or they also wait for each other, so that a block never has two genomes.
OWN_TICKETS, SHARED_TICKET, ONE_GENOME = range(3)
# The rows of the array that tracks each lane.
TICKET_GENOME, NEXT_EPISODE, END_EPISODE, EPISODE = range(4)


@kernel
def _take_ticket(
    job: np.ndarray, tickets: np.ndarray, results: np.ndarray, tracks: np.ndarray, holder: int
) -> bool:
    _, genomes, episodes = results.shape
    genome, run = divmod(take_next(tickets), -(-episodes // job[RUN_LENGTH]))
    if genome < genomes:
        tracks[TICKET_GENOME, holder], tracks[NEXT_EPISODE, holder] = genome, run * job[RUN_LENGTH]
        tracks[END_EPISODE, holder] = min(episodes, (run + 1) * job[RUN_LENGTH])
    return genome < genomes


@kernel
def _start(job: np.ndarray, world: Any, episode: int) -> Any:
    """The lane in which this episode's level was drawn, once for all genomes."""
    block = open_world(job[WORLD_HEADER], job[STARTS] + episode // LANES * block_size(world))
    return lane_of(block, episode % LANES)


@kernel
def _record(lane: Any, results: np.ndarray, genome: int, episode: int) -> None:
    results[RETURN, genome, episode], results[STEPS, genome, episode] = lane.total, lane.steps
    results[TIMED_RETURN, genome, episode] = lane.timed_total
    for measure in range(len(lane.measures)):
        results[FIRST_MEASURE + measure, genome, episode] = lane.measures[measure]


@compiled
def play(
    job: np.ndarray, tickets: np.ndarray, rival_genomes: np.ndarray, results: np.ndarray, tracks: np.ndarray
) -> None:
    """Play tickets in one block until none is left. Threads share `tickets`, the counter, and `results`."""
    world, brain = open_world(job[WORLD_HEADER], job[WORLD]), open_brain(job[BRAIN_HEADER], job[BRAIN])
    rival, sides = open_brain(job[RIVAL_HEADER], job[RIVAL]), 2 if len(rival_genomes) else 1
    step_limit, steps_left, idle = job[STEP_LIMIT], STEPS_PER_CALL, ALL_LANES
    while True:
        if job[SEATING] == ONE_GENOME:
            idle = 0 if lane_bits(world.live) else ALL_LANES
        while idle:
            index, idle = first_lane(idle), idle & (idle - 1)
            holder = index if job[SEATING] == OWN_TICKETS else 0
            has_episode = tracks[NEXT_EPISODE, holder] < tracks[END_EPISODE, holder]
            if has_episode or (steps_left > 0 and _take_ticket(job, tickets, results, tracks, holder)):
                episode = tracks[EPISODE, index] = tracks[NEXT_EPISODE, holder]
                tracks[NEXT_EPISODE, holder] += 1
                copy_lane(_start(job, world, episode), lane_of(world, index))
                for side in range(sides):
                    genome = rival_genomes[episode] if side else tracks[TICKET_GENOME, holder]
                    seat(lane_of(rival if side else brain, index), genome)
        if not lane_bits(world.live):
            return

        for side in range(sides):
            player, action = (rival, world.rival_action) if side else (brain, world.action)
            player.live = world.live
            for row in range(len(world.observation)):
                sense(player, row, world.observation[row])
            think(player)
            for row in range(len(action)):
                action[row] = player.actions[row]
        advance(world)
        world.total += world.reward
        world.timed_total += world.reward * convert(world.steps, np.float64)
        steps_left -= 1

        idle = ended = lane_bits(world.live & (world.terminated | (world.steps >= step_limit)))
        while ended:
            index, ended = first_lane(ended), ended & (ended - 1)
            _record(lane_of(world, index), results, lane_of(brain, index).genome, tracks[EPISODE, index])
            lane_of(world, index).live = False
