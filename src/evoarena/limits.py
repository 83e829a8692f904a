"""The largest inputs that we take. Anything larger is refused before memory is allocated for it."""

from numbers import Integral
from pathlib import Path

from evoarena.errors import UserError

POPULATION = 100_000
EPISODES = 1_000_000
EPISODES_PER_GENERATION = 20_000_000  # population times episodes
EPISODE_STEPS = 1_000_000_000
WEIGHTS = 2_000_000
LAYERS = 64
TABLE_ENTRIES = 2_000_000
GENES_PER_POPULATION = 500_000_000
CMA_PRODUCTS = 200_000_000  # the library holds a whole matrix for each candidate
GRID_SIDE = 1_000
TARGETS = 1_000
WALLS = 2_000
WORKERS = 1_024
VECTOR_ENVS = 4_194_304
STATE_BYTES = 8 * 2**30  # all lanes of one env or agent
FILE_BYTES = 256 * 2**20  # champions, levels, settings and configs
CHECKPOINT_BYTES = 4 * 2**30


def check(what: str, amount: float, limit: int) -> None:
    if amount > limit:
        raise UserError(f"{what} is {amount:,}, past the limit of {limit:,}.")


def checked_count(what: str, value: object, limit: int = EPISODE_STEPS) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
        raise UserError(f"{what} must be a whole number from 1, not {value!r}.")
    check(what, int(value), limit)
    return int(value)


def read_file(path: str | Path, what: str, limit: int = FILE_BYTES) -> bytes:
    """The bytes of a user's file, or an error that names the file and the cause."""
    try:
        check(f"The size in bytes of the {what} {path}", Path(path).stat().st_size, limit)
        with open(path, "rb") as file:
            return file.read(limit)
    except OSError as error:
        raise UserError(f"Cannot read the {what} {path}: {error.strerror}.") from error
