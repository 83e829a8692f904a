"""All that a task or an agent from outside needs, beside `evoarena.kernels`. See docs/extending.md."""

from pydantic import Field

from evoarena.agents import register_agent
from evoarena.agents.agent import Agent, GenomeSpace
from evoarena.agents.brain import Brain, Mind
from evoarena.agents.interface import Interface
from evoarena.drawing import Canvas, colours
from evoarena.envs import register_task
from evoarena.envs.task import Measure, Past, Task
from evoarena.envs.world import Rules, World
from evoarena.errors import UserError
from evoarena.options import Options, checked_array

__all__ = [
    "Agent", "Brain", "Canvas", "Field", "GenomeSpace", "Interface", "Measure", "Mind", "Options", "Past", "Rules",
    "Task", "UserError", "World", "checked_array", "colours", "register_agent", "register_task",
]  # fmt: skip
