"""What runs in a worker, whether a local process or a Dask worker."""

import faulthandler
import os
import pickle
import signal
import sys
import threading
import time
from typing import Any

from evoarena.harness.arena import Arena, Match, open_arena
from evoarena.harness.episodes import Episodes
from evoarena.harness.stepped import SteppedArena

_GRACE_SECONDS = 5.0
_kept = threading.local()
_is_own_process = False


def prepare_process(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    global _is_own_process
    _is_own_process = True
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if sys.platform != "win32":  # there the parent's id never changes, and idle workers time out instead
        threading.Thread(target=follow_parent, daemon=True).start()


def play_block(pickled_source: bytes, match: Match, hang_seconds: float) -> Episodes:
    """The source stays pickled, so that a worker makes its envs once and then knows it by its bytes."""
    if getattr(_kept, "source", None) != pickled_source:
        if hasattr(_kept, "arena"):
            _kept.arena.close()
        _kept.arena = open_arena(pickle.loads(pickled_source), 1, hang_seconds=hang_seconds)
        _kept.source = pickled_source
    arena: Arena = _kept.arena
    if not (_is_own_process and isinstance(arena, SteppedArena)):
        return arena.play(match)
    # An env that hangs while holding the GIL stops the watching thread too. This timer needs no GIL.
    stderr: Any = 2
    arena.on_watch = lambda: faulthandler.dump_traceback_later(
        hang_seconds + _GRACE_SECONDS, exit=True, file=stderr
    )
    try:
        return arena.play(match)
    finally:
        faulthandler.cancel_dump_traceback_later()
