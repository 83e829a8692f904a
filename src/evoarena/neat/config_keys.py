"""Every key of a neat-python config: its section, the values that it takes, and its default."""

import math
import re
from collections.abc import Callable
from configparser import ConfigParser
from dataclasses import dataclass
from typing import Any

from evoarena import limits
from evoarena.errors import nearest

NEAT = "NEAT"
GENOME = "DefaultGenome"
SPECIES_SET = "DefaultSpeciesSet"
STAGNATION = "DefaultStagnation"
REPRODUCTION = "DefaultReproduction"
SECTIONS = (NEAT, GENOME, SPECIES_SET, STAGNATION, REPRODUCTION)

RANDOM = "random"
_CONNECTIONS = (
    "unconnected",
    *("fs_neat", "fs_neat_nohidden", "fs_neat_hidden"),
    *("full", "full_nodirect", "full_direct"),
    *("partial", "partial_nodirect", "partial_direct"),
)

Values = dict[str, Any]
Parser = Callable[[str], Any]


class BadValue(ValueError):
    """Its message completes the sentence "The value must be ..."."""


@dataclass(frozen=True)
class Key:
    section: str
    parse: Parser
    default: Any
    # neat-python gives the same default, so filling it in is no change.
    optional: bool = False


def _number(text: str) -> float:
    try:
        number = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        number = math.nan
    if math.isnan(number):
        hint = ", with a point for decimals and no separator for thousands" if "," in text else ""
        raise BadValue(f"a number{hint}.")
    return number


def _finite(text: str) -> float:
    if math.isinf(number := _number(text)):
        raise BadValue("a finite number.")
    return number


def _not_negative(text: str) -> float:
    if (number := _finite(text)) < 0:
        raise BadValue("0 or more.")
    return number


def _fraction(text: str) -> float:
    number = _number(text[:-1]) / 100 if text.endswith("%") else _number(text)
    if not 0 <= number <= 1:
        raise BadValue("from 0 to 1.")
    return number


def _threshold(text: str) -> float:
    number = math.inf if text.lower() == "none" else _number(text)
    if number == -math.inf:
        raise BadValue("a finite number, or inf for no threshold.")
    return number


def _whole(least: int, most: int = 2**64 - 1) -> Parser:
    def parse(text: str) -> int:
        if re.fullmatch(r"\d+[.,]\d{3}", text):  # 2.000 is two thousand in much of the world
            raise BadValue("a whole number, with no separator for thousands.")
        number = _number(text)
        if not (number.is_integer() and number >= least):
            raise BadValue(f"a whole number, {least} or more.")
        # A float would round a long seed.
        whole = int(text) if re.fullmatch(r"\d{1,20}", text) else int(number)
        if whole > most:
            raise BadValue(f"within the limit of {most:,}.")
        return whole

    return parse


def _seed(text: str) -> int | None:
    return None if text.lower() in ("", "none") else _whole(0)(text)


def _flag(*other_words: str) -> Parser:
    def parse(text: str) -> bool | str:
        word = text.lower()
        if word in other_words:
            return word
        if word not in ConfigParser.BOOLEAN_STATES:
            raise BadValue(f"{' or '.join(('True', 'False', *other_words))}.")
        return ConfigParser.BOOLEAN_STATES[word]

    return parse


def _one_of(*choices: str) -> Parser:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise BadValue(f"one of the choices. {nearest(text, choices)}")
        return text.lower()

    return parse


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"""[^\s,;|'"\[\](){}]+""", text))


def _names(text: str) -> tuple[str, ...]:
    names = _words(text)
    if not names or not all(re.fullmatch(r"\w[\w.-]*", name, re.ASCII) for name in names):
        raise BadValue("function names, separated by spaces.")
    return names


def _name_or_random(text: str) -> str:
    if len(_words(text)) != 1:
        raise BadValue(f"one function name, or {RANDOM}.")
    (name,) = _names(text)
    return RANDOM if name.lower() in (RANDOM, "none") else name


def _connection(text: str) -> str:
    word, *rest = _words(text) or ("",)
    kind = _one_of(*_CONNECTIONS)(word)
    if not kind.startswith("partial"):
        if rest:
            raise BadValue(f"{kind} alone. Only the partial kinds take a fraction.")
        return kind
    try:
        return f"{kind} {_fraction(' '.join(rest))}"
    except BadValue:
        raise BadValue(f"followed by a fraction from 0 to 1, as in `{kind} 0.5`.") from None


def _attribute_keys(name: str, optional: bool = False, **defaults: float) -> dict[str, Key]:
    """The eight keys that neat-python gives each numeric attribute of a gene."""
    parsers = {
        "init_mean": _finite,
        "init_stdev": _not_negative,
        "mutate_rate": _fraction,
        "mutate_power": _not_negative,
        "replace_rate": _fraction,
        "min_value": _finite,
        "max_value": _finite,
    }
    defaults = {"min_value": -30.0, "max_value": 30.0, **defaults}
    return {
        f"{name}_init_type": Key(GENOME, _one_of("gaussian", "gauss", "normal", "uniform"), "gaussian", True),
        **{
            f"{name}_{suffix}": Key(GENOME, parse, defaults.get(suffix, 0.0), optional)
            for suffix, parse in parsers.items()
        },
    }


def _function_keys(kind: str, usual: str) -> dict[str, Key]:
    return {
        f"{kind}_default": Key(GENOME, _name_or_random, RANDOM, optional=True),
        f"{kind}_options": Key(GENOME, _names, (usual,)),
        f"{kind}_mutate_rate": Key(GENOME, _fraction, 0.0),
    }


# Where neat-python has no default, ours is the value in its XOR example, which most configs descend from.
KEY_TABLE: dict[str, Key] = {
    "pop_size": Key(NEAT, _whole(2, limits.POPULATION), 150),
    "fitness_criterion": Key(NEAT, _one_of("max", "min", "mean"), "max"),
    "fitness_threshold": Key(NEAT, _threshold, math.inf),
    "no_fitness_termination": Key(NEAT, _flag(), False),
    "reset_on_extinction": Key(NEAT, _flag(), False),
    "seed": Key(NEAT, _seed, None, optional=True),
    "num_inputs": Key(GENOME, _whole(1), None),
    "num_outputs": Key(GENOME, _whole(1), None),
    "num_hidden": Key(GENOME, _whole(0), 0),
    "feed_forward": Key(GENOME, _flag(), True),
    # neat-python has this default too, but a network without links surprises people, so it is said.
    "initial_connection": Key(GENOME, _connection, "unconnected"),
    "compatibility_disjoint_coefficient": Key(GENOME, _not_negative, 1.0),
    "compatibility_weight_coefficient": Key(GENOME, _not_negative, 0.5),
    "conn_add_prob": Key(GENOME, _fraction, 0.5),
    "conn_delete_prob": Key(GENOME, _fraction, 0.5),
    "node_add_prob": Key(GENOME, _fraction, 0.2),
    "node_delete_prob": Key(GENOME, _fraction, 0.2),
    # neat-python 2.0 means False, but leaves it as the string 'false', which is true.
    "single_structural_mutation": Key(GENOME, _flag(), False),
    "structural_mutation_surer": Key(GENOME, _flag("default"), "default", optional=True),
    **_function_keys("activation", "sigmoid"),
    **_function_keys("aggregation", "sum"),
    **_attribute_keys("bias", init_stdev=1.0, mutate_rate=0.7, mutate_power=0.5, replace_rate=0.1),
    **_attribute_keys("response", init_mean=1.0),
    **_attribute_keys("weight", init_stdev=1.0, mutate_rate=0.8, mutate_power=0.5, replace_rate=0.1),
    **_attribute_keys("time_constant", optional=True, init_mean=1.0, min_value=0.01, max_value=10.0),
    "enabled_default": Key(GENOME, _flag(RANDOM, "none"), True),
    "enabled_mutate_rate": Key(GENOME, _fraction, 0.01),
    "enabled_rate_to_true_add": Key(GENOME, _finite, 0.0, optional=True),
    "enabled_rate_to_false_add": Key(GENOME, _finite, 0.0, optional=True),
    "compatibility_threshold": Key(SPECIES_SET, _not_negative, 3.0),
    "species_fitness_func": Key(
        STAGNATION, _one_of("max", "min", "mean", "median", "median2"), "mean", optional=True
    ),
    "max_stagnation": Key(STAGNATION, _whole(1), 15, optional=True),
    "species_elitism": Key(STAGNATION, _whole(0), 0, optional=True),
    "elitism": Key(REPRODUCTION, _whole(0), 0, optional=True),
    "survival_threshold": Key(REPRODUCTION, _fraction, 0.2, optional=True),
    "min_species_size": Key(REPRODUCTION, _whole(0), 1, optional=True),
}
KEYS = frozenset(KEY_TABLE)


def as_text(value: object) -> str:
    """A value as a config file spells it."""
    return " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def section_values(values: Values, section: str) -> Values:
    return {name: values[name] for name, key in KEY_TABLE.items() if key.section == section}
