"""Turns a NEAT config, as people have it, into a complete one that neat-python 2.0 runs as intended."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from evoarena import limits
from evoarena.decoding import decode
from evoarena.neat import config_rules as rules
from evoarena.neat.config_findings import Findings
from evoarena.neat.config_functions import settle_functions
from evoarena.neat.config_keys import (
    GENOME,
    KEYS,
    NEAT,
    REPRODUCTION,
    SPECIES_SET,
    STAGNATION,
    Values,
    as_text,
    section_values,
)
from evoarena.neat.config_text import read_overrides, read_values, write_values
from evoarena.neat.package import import_neat

if TYPE_CHECKING:
    import neat

__all__ = ["KEYS", "ConfigText", "ResolvedConfig", "resolve_config"]

# A hundred times a real config. Looking for the nearest key to each line of a larger file would drag.
_MOST_BYTES = 256 * 2**10


@dataclass(frozen=True)
class ConfigText:
    """A config that is already in memory. Messages call it `name`."""

    text: str
    name: str


@dataclass(frozen=True)
class ResolvedConfig:
    """A complete, checked config."""

    _values: Values = field(repr=False)

    @property
    def text(self) -> str:
        """The config in effect, which neat-python loads as it is."""
        return write_values(self._values)

    @property
    def threshold(self) -> float | None:
        threshold = self._values["fitness_threshold"]
        return None if threshold == math.inf or self._values["no_fitness_termination"] else threshold

    @property
    def seed(self) -> int | None:
        return self._values["seed"]

    @property
    def population(self) -> int:
        return self._values["pop_size"]

    @property
    def outputs(self) -> int:
        return self._values["num_outputs"]

    @property
    def feed_forward(self) -> bool:
        return self._values["feed_forward"]

    def build(self) -> "neat.Config":
        """A new neat.Config. It holds the id counters of a run, so each run needs its own."""
        neat = import_neat()
        from evoarena.neat import genetics

        # The constructor takes nothing but a file, so its work is done here.
        config = neat.Config.__new__(neat.Config)
        vars(config).update(section_values(self._values, NEAT), config_information=None)
        for part, section, part_type in (
            ("genome", GENOME, genetics.Genome),
            ("species_set", SPECIES_SET, genetics.SpeciesSet),
            ("stagnation", STAGNATION, genetics.Stagnation),
            ("reproduction", REPRODUCTION, genetics.Reproduction),
        ):
            texts = {key: as_text(value) for key, value in section_values(self._values, section).items()}
            setattr(config, f"{part}_type", part_type)
            setattr(config, f"{part}_config", part_type.parse_config(texts))
        return config


def _read(source: str | Path | ConfigText) -> ConfigText:
    if isinstance(source, ConfigText):
        limits.check(f"The length of the NEAT config {source.name}", len(source.text), _MOST_BYTES)
        return source
    text, _ = decode(limits.read_file(source, "NEAT config", _MOST_BYTES))
    return ConfigText(text, str(source))


def resolve_config(
    source: str | Path | ConfigText,
    *,
    inputs: int | None,
    outputs: tuple[int, ...],
    overrides: Mapping[str, object] = {},
    own_functions: bool = False,
    say: Callable[[str], None] = print,
) -> ResolvedConfig:
    """Read, complete and check a config. Each change is said in a line; all problems are one UserError.

    `outputs` lists the output counts that fit the env, the preferred first. With `inputs=None` and
    `outputs=()` the file's own sizes stand. `own_functions` lets through the names of activations and
    aggregations that the caller will add to the built config.
    """
    source = _read(source)
    findings = Findings(source.name)
    overridden = read_overrides(overrides, findings)
    values = read_values(source.text, overridden, findings)
    rules.apply_old_defaults(values, overridden, findings)
    values |= overridden
    rules.fit_sizes(values, overridden, inputs, outputs, findings)
    for kind in ("activation", "aggregation"):
        settle_functions(kind, values, overridden, own_functions, findings)
    rules.fill_defaults(values, findings)
    rules.settle_stopping(values, overridden, findings)
    rules.settle_species_sizes(values, overridden, findings)
    rules.settle_initial_connection(values, findings)
    rules.check_bounds(values, findings)
    rules.check_network_size(values, findings)
    rules.note_continuous_time(values, f"{Path(source.name).name}\n{source.text}", findings)
    findings.report(say)
    return ResolvedConfig(values)
