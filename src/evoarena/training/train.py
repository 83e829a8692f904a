"""`evoarena.train`."""

from typing import Any

from evoarena.training.progress import Display
from evoarena.training.request import Request
from evoarena.training.results import Run
from evoarena.training.session import Session


def train(env: Any = None, **options: Any) -> Run:
    """Evolve a champion, test it once and write a run folder.

    The options are those of `evoarena train`, as keywords; `env_args` and `settings` are dicts. `env` may
    also be a function that makes an env. `out=False` writes nothing, and `quiet=True` prints nothing.
    """
    request = Request.checked({"env": env, **options}, "option")
    display = Display(request.quiet)
    with display.announcing_compilation(), Session(request, display) as session:
        return session.run()
