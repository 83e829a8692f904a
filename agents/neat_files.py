"""Reading NEAT genomes from untrusted data: a champion's JSON, or a checkpoint's arrays."""

from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from evoarena import limits
from evoarena.agents.neat_genes import BUILT_IN, LINK, NODE, Genes, offsets
from evoarena.errors import UserError

LARGEST_KEY = 2**53
Key = Annotated[int, Field(ge=-LARGEST_KEY, le=LARGEST_KEY)]


def _array_of(kinds: str, what: str) -> AfterValidator:
    def check(array: np.ndarray) -> np.ndarray:
        if array.ndim != 1 or array.dtype.kind not in kinds:
            raise ValueError(f"expected a flat array of {what}")
        if array.dtype.kind in "iu" and ((array < -LARGEST_KEY) | (array > LARGEST_KEY)).any():
            raise ValueError("a number is too large")
        return array.astype({"i": np.int64, "f": np.float64, "b": np.bool_}[kinds[0]])

    return AfterValidator(check)


Integers = Annotated[np.ndarray, _array_of("iu", "whole numbers")]
Floats = Annotated[np.ndarray, _array_of("f", "floats")]
Flags = Annotated[np.ndarray, _array_of("b", "booleans")]


class Stored(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", arbitrary_types_allowed=True, defer_build=True)


Model = TypeVar("Model", bound=Stored)


def parse(model: type[Model], data: Any, what: str) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the top level"
        raise UserError(f"The {what} is damaged at {place}: {first['msg']}.") from error


class _Node(Stored):
    key: Key
    bias: float
    response: float
    time_constant: float = 1.0
    activation: str
    aggregation: str


class _Link(Stored):
    source: Key = Field(alias="from")
    target: Key = Field(alias="to")
    weight: float
    enabled: bool
    innovation: Key = 0


class _Genome(Stored):
    nodes: list[_Node] = Field(max_length=limits.WEIGHTS)
    connections: list[_Link] = Field(max_length=limits.WEIGHTS)


class _NodeColumns(Stored):
    key: Integers
    bias: Floats
    response: Floats
    time_constant: Floats
    activation: Integers
    aggregation: Integers


class _LinkColumns(Stored):
    source: Integers
    target: Integers
    innovation: Integers
    weight: Floats
    enabled: Flags


class _Columns(Stored):
    nodes: _NodeColumns
    links: _LinkColumns
    first_node: Integers
    first_link: Integers
    activations: list[str]
    aggregations: list[str]


def read_json(data: Any, inputs: int, outputs: int) -> Genes:
    """The inverse of `Genes.to_json`."""
    genome = parse(_Genome, data, "NEAT genome")
    names = BUILT_IN.including([n.activation for n in genome.nodes], [n.aggregation for n in genome.nodes])
    activations, aggregations = ({name: code for code, name in enumerate(kind)} for kind in names)
    nodes = [
        (n.key, n.bias, n.response, n.time_constant, activations[n.activation], aggregations[n.aggregation])
        for n in genome.nodes
    ]
    links = [
        (link.source, link.target, link.innovation, link.weight, link.enabled) for link in genome.connections
    ]
    first_node, first_link = offsets(np.array([len(nodes)])), offsets(np.array([len(links)]))
    genes = Genes(np.array(nodes, NODE), np.array(links, LINK), first_node, first_link, names)
    _check_networks(genes, inputs, outputs)
    return genes


def read_columns(data: Any, inputs: int, outputs: int) -> Genes:
    """The inverse of `Genes.to_columns`."""
    stored = parse(_Columns, data, "NEAT population")
    _require(len(stored.first_node) == len(stored.first_link) > 0, "has nodes or links without the other")
    for first, fields in ((stored.first_node, stored.nodes), (stored.first_link, stored.links)):
        _require(first[0] == 0 and (np.diff(first) >= 0).all(), "has its genes out of order")
        _require(all(len(column) == first[-1] for _, column in fields), "has genes missing")
    for field, names in BUILT_IN.including(stored.activations, stored.aggregations)._asdict().items():
        codes = getattr(stored.nodes, field)
        _require(((codes >= 0) & (codes < len(names))).all(), f"has an {field} without a name")
    genes = Genes.from_columns({**dict(stored), "nodes": dict(stored.nodes), "links": dict(stored.links)})
    _check_networks(genes, inputs, outputs)
    return genes


def _check_networks(genes: Genes, inputs: int, outputs: int) -> None:
    numbers = [
        genes.nodes["bias"],
        genes.nodes["response"],
        genes.nodes["time_constant"],
        genes.links["weight"],
    ]
    _require(all(np.isfinite(column).all() for column in numbers), "has a number that is not finite")
    for index in range(len(genes)):
        keys = genes.nodes["key"][genes.first_node[index] : genes.first_node[index + 1]].tolist()
        links = genes.links[genes.first_link[index] : genes.first_link[index + 1]]
        sources, targets, nodes = links["source"].tolist(), links["target"].tolist(), set(keys)
        _require(len(nodes) == len(keys), "has two nodes with the same key")
        _require(min(keys, default=0) >= 0, "has a node with a negative key, which only inputs have")
        _require(nodes.issuperset(range(outputs)), f"lacks one of its {outputs} output nodes")
        _require(nodes.issuperset(targets), "has a connection to a node that it lacks")
        _require(
            all(key in nodes or -inputs <= key < 0 for key in sources),
            f"has a connection from neither one of its nodes nor one of the {inputs} inputs",
        )
        _require(len(set(zip(sources, targets, strict=True))) == len(links), "has the same connection twice")


def _require(holds: bool | np.bool_, problem: str) -> None:
    if not holds:
        raise UserError(f"A stored NEAT genome {problem}.")
