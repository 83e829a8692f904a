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
    live = request.live or request.paced
    if live:
        from evoarena.drawing.screen import require_display
        from evoarena.window.live import train_live

        require_display()
    with display.announcing_compilation(), Session(request, display) as session:
        # The report comes last: by then Ctrl-C works as usual, and no env's `close` can shut our window.
        session.log.publishes_at_finish = False
        run = train_live(session, request.paced) if live else session.run()
        session.log.publish(run, session.training.source, report=request.report)
        return run
