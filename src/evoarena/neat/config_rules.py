"""The rules that tie a NEAT config's keys to each other and to the env. Each changes `values` in place."""

import math
import re

from evoarena import limits
from evoarena.errors import UserError
from evoarena.neat.config_findings import Findings
from evoarena.neat.config_keys import KEY_TABLE, Values, as_text

# A NEAT gene is a Python object, and takes the memory of some 25 genes in an array.
_MOST_GENES = limits.GENES_PER_POPULATION // 25
_MIN_SPECIES_SIZE_IN_092 = 2
# What neat-python does with the short forms, after a warning for every genome that has hidden nodes.
_EXPLICIT_CONNECTIONS = {
    "full": "full_nodirect",
    "partial": "partial_nodirect",
    "fs_neat": "fs_neat_nohidden",
}


def fit_sizes(
    values: Values, overridden: Values, inputs: int | None, outputs: tuple[int, ...], findings: Findings
) -> None:
    """Take missing or unfitting sizes from the env. Unfitting ones show that the task was another."""
    for_another_task = False
    for key, fitting in (("num_inputs", () if inputs is None else (inputs,)), ("num_outputs", outputs)):
        given = values.get(key)
        if not fitting:
            if key not in values:
                findings.problems.append(f"{key} is missing, and there is no env to take it from.")
        elif given is None:
            values[key] = fitting[0]
            findings.notes.append(f"Set {key} = {fitting[0]}, from the env.")
        elif given not in fitting and key in overridden:
            needed = " or ".join(map(str, fitting))
            findings.problems.append(f"--set: {key} is {given}, but the env needs {needed}.")
        elif given not in fitting:
            values[key], for_another_task = fitting[0], True
            findings.notes.append(f"Changed {key} from {given} to {fitting[0]}, to fit the env.")
    threshold = values.get("fitness_threshold", math.inf)
    if for_another_task and threshold != math.inf and "fitness_threshold" not in overridden:
        # Not no_fitness_termination, with which Population.run raises unless it is given a length.
        values["fitness_threshold"] = math.inf
        findings.notes.append(f"Dropped fitness_threshold = {threshold:g}, which was meant for another task.")


def apply_old_defaults(from_file: Values, overridden: Values, findings: Findings) -> None:
    """neat-python 1.0 made no_fitness_termination compulsory, so a file without it is an older one."""
    if "no_fitness_termination" not in from_file and "min_species_size" not in from_file | overridden:
        from_file["min_species_size"] = _MIN_SPECIES_SIZE_IN_092
        findings.notes.append(
            f"Set min_species_size = {_MIN_SPECIES_SIZE_IN_092}, its default in neat-python 0.92."
        )


def fill_defaults(values: Values, findings: Findings) -> None:
    for name, key in KEY_TABLE.items():
        if name not in values:
            values[name] = key.default
            if not key.optional:
                findings.notes.append(f"Set {name} = {as_text(key.default)}, as the file leaves it out.")


def settle_stopping(values: Values, overridden: Values, findings: Findings) -> None:
    wants_threshold = overridden.get("fitness_threshold", math.inf) != math.inf
    if wants_threshold and values["no_fitness_termination"] and "no_fitness_termination" not in overridden:
        values["no_fitness_termination"] = False
        findings.notes.append("Set no_fitness_termination = False, so that the new fitness_threshold counts.")
    if values["fitness_criterion"] == "min":
        findings.notes.append("fitness_criterion = min does not minimise: higher fitness is always better.")


def settle_species_sizes(values: Values, overridden: Values, findings: Findings) -> None:
    """One species must fit in the population, with room for offspring."""
    population = values["pop_size"]
    for key, least, most in (("elitism", 0, population - 1), ("min_species_size", 1, population)):
        given = values[key]
        if least <= given <= most:
            continue
        if key in overridden:
            findings.problems.append(
                f"--set: {key} is {given}, but must be from {least} to {most} with pop_size = {population}."
            )
        else:
            values[key] = least if given < least else population // 2
            findings.notes.append(f"Changed {key} from {given} to {values[key]}, so that species can breed.")


def settle_initial_connection(values: Values, findings: Findings) -> None:
    kind, *fraction = values["initial_connection"].split()
    if values["num_hidden"] and kind in _EXPLICIT_CONNECTIONS:
        values["initial_connection"] = as_text([_EXPLICIT_CONNECTIONS[kind], *fraction])
        findings.notes.append(
            f"Set initial_connection = {values['initial_connection']}, "
            f"which is what {kind} means with hidden nodes."
        )


def check_bounds(values: Values, findings: Findings) -> None:
    for low in (key for key in KEY_TABLE if key.endswith("_min_value")):
        high = low.replace("_min_", "_max_")
        if values[low] > values[high]:
            findings.problems.append(f"{low} ({values[low]:g}) is above {high} ({values[high]:g}).")


def check_network_size(values: Values, findings: Findings) -> None:
    inputs, hidden, outputs = (values[key] or 0 for key in ("num_inputs", "num_hidden", "num_outputs"))
    kind, *fraction = values["initial_connection"].split()
    nodes = hidden + outputs
    if kind.startswith(("full", "partial")):
        is_direct = not hidden or kind.endswith("_direct")
        links = (inputs + outputs) * hidden + is_direct * inputs * outputs
        links += 0 if values["feed_forward"] else nodes
    else:
        links = 0 if kind == "unconnected" else nodes
    # A partial genome lists every possible link before it keeps its share.
    genes = nodes + round(links * float(fraction[0] if fraction else 1))
    try:
        limits.check(
            "The number of nodes and links from num_inputs, num_hidden and num_outputs",
            inputs + nodes + links,
            limits.WEIGHTS,
        )
        limits.check("pop_size times the genes of a new genome", values["pop_size"] * genes, _MOST_GENES)
    except UserError as error:
        findings.problems.append(str(error))


def note_continuous_time(values: Values, name_and_text: str, findings: Findings) -> None:
    """No key selects a CTRNN, so the signs are time constants, the file's name and its comments."""
    has_time_constants = any(
        values[name] != key.default for name, key in KEY_TABLE.items() if name.startswith("time_constant_")
    )
    if has_time_constants or re.search(r"ctrnn|continuous.time", name_and_text, re.IGNORECASE):
        network = "FeedForwardNetwork" if values["feed_forward"] else "RecurrentNetwork"
        findings.notes.append(
            f"This seems meant for a continuous-time network (CTRNN). It gets a discrete-time one, "
            f"as neat.nn.{network}, which has no time constants."
        )
