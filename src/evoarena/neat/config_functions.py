"""Checks the activation and aggregation names of a NEAT config, and keeps default and options in step."""

import difflib
from collections.abc import Collection

from evoarena.errors import nearest
from evoarena.neat.config_findings import Findings
from evoarena.neat.config_keys import RANDOM, Values, as_text
from evoarena.neat.package import import_neat

# Functions in their own right, though a letter away from a built-in one.
_LOOKALIKES = {
    *("asin", "sign", "sinc", "sinh", "tan", "atan", "atanh", "logsigmoid", "hardsigmoid"),
    *("celu", "gelu", "crelu", "lrelu", "prelu", "rrelu", "gmean", "hmean"),
}
# neat-python's memory example defines these in its script, and copies of its config still name them.
_EXAMPLE_FUNCTIONS = {"activation": "my_sinc_function", "aggregation": "my_l2norm_function"}


def _built_in(kind: str) -> Collection[str]:
    neat = import_neat()
    if kind == "activation":
        return neat.activations.ActivationFunctionSet().functions.keys()
    return neat.aggregations.AggregationFunctionSet().functions.keys()


def _misspelling_of(name: str, built_in: Collection[str]) -> str | None:
    name = name.lower()
    if name in _LOOKALIKES or not name.isalpha():  # relu6 and my_sigmoid are deliberate
        return None
    same_letters = [known for known in built_in if set(known) == set(name)]
    return next(iter(same_letters or difflib.get_close_matches(name, built_in, n=1, cutoff=0.8)), None)


def _drop_example_function(
    default: str, options: tuple[str, ...], kind: str, findings: Findings
) -> tuple[str, tuple[str, ...]]:
    example = _EXAMPLE_FUNCTIONS[kind]
    rest = tuple(name for name in options if name != example)
    if rest == options or not rest:
        return default, options
    findings.notes.append(
        f"Dropped the {kind} {example}, which only neat-python's example script defines. "
        f"That leaves {as_text(rest)}."
    )
    return (rest[0] if default == example else default), rest


def _check_name(name: str, kind: str, own_functions: bool, findings: Findings) -> None:
    built_in = _built_in(kind)
    if name in built_in:
        return
    how_to_add = f"config.genome_config.add_{kind}({name!r}, function)"
    if meant := _misspelling_of(name, built_in):
        findings.problems.append(f"Unknown {kind} {name!r}. Did you mean {meant}?")
    elif own_functions:
        findings.notes.append(f"The {kind} {name} is not built in. Call {how_to_add} before the run.")
    else:
        findings.problems.append(
            f"Unknown {kind} {name!r}. {nearest(name, built_in)} "
            f"For a function of your own, use evoarena.neat.load_config, then {how_to_add}."
        )


def settle_functions(
    kind: str, values: Values, overridden: Values, own_functions: bool, findings: Findings
) -> None:
    """Give `values` a default and options for `kind`, the one among the other as neat-python 2.0 demands."""
    default_key, options_key = f"{kind}_default", f"{kind}_options"
    built_in = _built_in(kind)

    def spelt(name: str) -> str:
        return name.lower() if name.lower() in built_in else name

    default = spelt(values.get(default_key, RANDOM))
    # Repeats stay: listing a name twice makes it twice as likely.
    options = tuple(map(spelt, values.get(options_key, ())))
    if default != RANDOM and default not in options:
        if options_key in overridden and default_key not in overridden:
            default = options[0] if len(options) == 1 else RANDOM
            findings.notes.append(f"Set {default_key} = {default}, to go with the new {options_key}.")
        else:
            was_only_choice = len(options) == 1 and options_key not in overridden
            options = (default,) if was_only_choice and default_key in overridden else (*options, default)
            findings.notes.append(f"Set {options_key} = {as_text(options)}, to include {default_key}.")
    if not options:
        return  # neither is given, so both get their defaults
    if not own_functions and options_key not in overridden:
        default, options = _drop_example_function(default, options, kind, findings)
    for name in dict.fromkeys(options):
        _check_name(name, kind, own_functions, findings)
    rate_key = f"{kind}_mutate_rate"
    if options_key in overridden and default != RANDOM and len(set(options)) > 1 and not values.get(rate_key):
        findings.notes.append(f"Every node keeps the {kind} {default} unless you also set {rate_key}.")
    values[default_key], values[options_key] = default, options
