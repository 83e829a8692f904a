"""How the attributes of genes start out and mutate: a genome config as a record, and its rules as kernels."""

from typing import Any

import numpy as np
from neat.genes import DefaultConnectionGene, DefaultNodeGene

from evoarena.agents.neat_genes import Names
from evoarena.agents.neat_hashing import routine
from evoarena.neat.genetics.stream import below, gauss, uniform

_RANDOM = -1
_MOST_OPTIONS = 64
_NUMBERS = ("bias", "response", "time_constant", "weight")
_SETTINGS = (
    "init_mean",
    "init_stdev",
    "min_value",
    "max_value",
    "mutate_rate",
    "mutate_power",
    "replace_rate",
)

_NUMBER = np.dtype([("gaussian", "i8"), *((setting, "f8") for setting in _SETTINGS)])
_CHOICE = np.dtype(
    [("default", "i8"), ("mutate_rate", "f8"), ("count", "i8"), ("options", "i8", _MOST_OPTIONS)]
)
_SWITCH = np.dtype([("default", "i8"), ("rate_when_on", "f8"), ("rate_when_off", "f8")])
RULES = np.dtype(
    [
        *((name, _NUMBER) for name in _NUMBERS),
        *((name, _CHOICE) for name in Names._fields),
        ("enabled", _SWITCH),
    ]
)


def has_compiled_rules(config: Any) -> bool:
    """False for a user's own genes, and for odd settings that neat-python's own code should answer."""
    return (
        config.node_gene_type is DefaultNodeGene
        and config.connection_gene_type is DefaultConnectionGene
        and min(config.num_inputs, config.num_outputs) > 0
        and all(0 < len(getattr(config, f"{name}_options")) <= _MOST_OPTIONS for name in Names._fields)
        and all(_starts_as(config, name, "gauss", "normal", "uniform") for name in _NUMBERS)
    )


def read_rules(config: Any, known: Names) -> tuple[tuple[Any, ...], Names]:
    """The fields of `RULES`, and `known` with the config's own function names added."""
    rules: list[tuple[Any, ...]] = [
        (
            _starts_as(config, name, "gauss", "normal"),
            *(getattr(config, f"{name}_{key}") for key in _SETTINGS),
        )
        for name in _NUMBERS
    ]
    all_codes = []
    for name, old_codes in known._asdict().items():
        default, options = getattr(config, f"{name}_default"), getattr(config, f"{name}_options")
        fixed = [] if default.lower() in ("none", "random") else [default]
        codes = tuple(dict.fromkeys((*old_codes, *options, *fixed)))
        option_codes = np.zeros(_MOST_OPTIONS, np.int64)
        option_codes[: len(options)] = [codes.index(option) for option in options]
        rate = getattr(config, f"{name}_mutate_rate")
        rules.append((codes.index(default) if fixed else _RANDOM, rate, len(options), option_codes))
        all_codes.append(codes)
    default, rate = str(config.enabled_default).lower(), config.enabled_mutate_rate
    enabled = _RANDOM if default in ("none", "random") else default in ("1", "on", "yes", "true")
    rules.append((enabled, rate + config.enabled_rate_to_false_add, rate + config.enabled_rate_to_true_add))
    return tuple(rules), known.including(*all_codes)


def _starts_as(config: Any, name: str, *distributions: str) -> bool:
    init_type = getattr(config, f"{name}_init_type").lower()
    return any(distribution in init_type for distribution in distributions)


@routine
def _clamp(value: float, rule: Any) -> float:
    value = rule.max_value if value > rule.max_value else value
    return rule.min_value if value < rule.min_value else value


@routine
def _new_number(rule: Any, stream: Any) -> float:
    if rule.gaussian:
        return _clamp(gauss(stream, rule.init_mean, rule.init_stdev), rule)
    low = max(rule.min_value, rule.init_mean - 2 * rule.init_stdev)
    high = min(rule.max_value, rule.init_mean + 2 * rule.init_stdev)
    return low + (high - low) * uniform(stream)


@routine
def _mutated_number(value: float, rule: Any, stream: Any) -> float:
    draw = uniform(stream)
    if draw < rule.mutate_rate:
        return _clamp(value + gauss(stream, 0.0, rule.mutate_power), rule)
    return _new_number(rule, stream) if draw < rule.replace_rate + rule.mutate_rate else value


@routine
def _new_choice(rule: Any, stream: Any) -> int:
    return rule.options[below(stream, rule.count)] if rule.default == _RANDOM else rule.default


@routine
def _mutated_choice(code: int, rule: Any, stream: Any) -> int:
    if rule.mutate_rate > 0 and uniform(stream) < rule.mutate_rate:
        return rule.options[below(stream, rule.count)]
    return code


@routine
def start_node(node: Any, key: int, rules: Any, stream: Any) -> None:
    node.key = key
    node.bias = _new_number(rules.bias, stream)
    node.response = _new_number(rules.response, stream)
    node.activation = _new_choice(rules.activation, stream)
    node.aggregation = _new_choice(rules.aggregation, stream)
    node.time_constant = _new_number(rules.time_constant, stream)


@routine
def mutate_node(node: Any, rules: Any, stream: Any) -> None:
    node.bias = _mutated_number(node.bias, rules.bias, stream)
    node.response = _mutated_number(node.response, rules.response, stream)
    node.activation = _mutated_choice(node.activation, rules.activation, stream)
    node.aggregation = _mutated_choice(node.aggregation, rules.aggregation, stream)
    node.time_constant = _mutated_number(node.time_constant, rules.time_constant, stream)


@routine
def start_link(link: Any, rules: Any, stream: Any) -> None:
    link.weight = _new_number(rules.weight, stream)
    link.enabled = uniform(stream) < 0.5 if rules.enabled.default == _RANDOM else rules.enabled.default == 1


@routine
def mutate_link(link: Any, rules: Any, stream: Any) -> None:
    link.weight = _mutated_number(link.weight, rules.weight, stream)
    rate = rules.enabled.rate_when_on if link.enabled else rules.enabled.rate_when_off
    if rate > 0 and uniform(stream) < rate:
        link.enabled = uniform(stream) < 0.5
