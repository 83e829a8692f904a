"""A batch of NEAT genomes as flat arrays, and the ways between it and neat-python's genomes."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

ACTIVATIONS = (
    *("sigmoid", "tanh", "sin", "gauss", "relu", "elu", "lelu", "selu", "softplus"),
    *("identity", "clamped", "inv", "log", "exp", "abs", "hat", "square", "cube"),
)
AGGREGATIONS = ("sum", "product", "max", "min", "maxabs", "median", "mean")

NODE = np.dtype(
    [
        ("key", "i8"),
        ("bias", "f8"),
        ("response", "f8"),
        ("time_constant", "f8"),
        ("activation", "i4"),
        ("aggregation", "i4"),
    ],
    align=True,
)
LINK = np.dtype(
    [("source", "i8"), ("target", "i8"), ("innovation", "i8"), ("weight", "f8"), ("enabled", "?")], align=True
)


class Names(NamedTuple):
    """The function that each code stands for. A user's own functions follow the built-in ones."""

    activation: tuple[str, ...] = ACTIVATIONS
    aggregation: tuple[str, ...] = AGGREGATIONS

    def including(self, activations: Iterable[str], aggregations: Iterable[str]) -> "Names":
        """The same codes, and new ones for names that have none yet."""
        wider = Names(
            tuple(dict.fromkeys((*self.activation, *activations))),
            tuple(dict.fromkeys((*self.aggregation, *aggregations))),
        )
        return self if wider == self else wider


BUILT_IN = Names()

# One genome's node and link records. As bytes they are cheap to cut and join, and keep no batch alive.
Packed = tuple[bytes, bytes, Names]


class Genes:
    """Genome `i` owns `nodes[first_node[i]:first_node[i + 1]]`, and links likewise, in its dicts' order."""

    def __init__(
        self,
        nodes: np.ndarray,
        links: np.ndarray,
        first_node: np.ndarray,
        first_link: np.ndarray,
        names: Names,
    ) -> None:
        self.nodes = nodes
        self.links = links
        self.first_node = first_node
        self.first_link = first_link
        self.names = names

    def __len__(self) -> int:
        return len(self.first_node) - 1

    def __getitem__(self, chosen: slice | np.ndarray | Sequence[int] | int) -> "Genes":
        genomes = np.atleast_1d(np.arange(len(self))[chosen])
        nodes, first_node = _gather(self.nodes, self.first_node, genomes)
        links, first_link = _gather(self.links, self.first_link, genomes)
        return Genes(nodes, links, first_node, first_link, self.names)

    def __reduce__(self) -> tuple[Any, ...]:
        return Genes.from_columns, (self.to_columns(),)

    @staticmethod
    def concatenate(batches: Iterable["Genes"]) -> "Genes":
        return Genes.from_packed([packed for batch in batches for packed in batch.to_packed()])

    @staticmethod
    def from_genomes(genomes: Iterable[Any]) -> "Genes":
        """From anything shaped like a `neat.DefaultGenome`. One that has `packed` genes is not unpacked."""
        return Genes.from_packed([getattr(genome, "packed", None) or pack(genome) for genome in genomes])

    def to_genomes(self) -> list[Any]:
        """Plain `neat.DefaultGenome`s, keyed by their place in the batch."""
        import neat

        genomes = [neat.DefaultGenome(key) for key in range(len(self))]
        for genome, packed in zip(genomes, self.to_packed(), strict=True):
            genome.nodes, genome.connections = unpack(packed)
        return genomes

    @staticmethod
    def from_packed(genomes: Sequence[Packed]) -> "Genes":
        nodes, links, names = zip(*genomes, strict=True) if genomes else ((), (), (BUILT_IN,))
        shared = names[0]
        if names.count(shared) < len(names):
            for own in dict.fromkeys(names):
                shared = shared.including(*own)
            nodes = tuple(_recode(part, own, shared) for part, own in zip(nodes, names, strict=True))
        all_nodes, first_node = _join(nodes, NODE)
        all_links, first_link = _join(links, LINK)
        return Genes(all_nodes, all_links, first_node, first_link, shared)

    def to_packed(self) -> list[Packed]:
        nodes, links = _cut(self.nodes, self.first_node), _cut(self.links, self.first_link)
        return list(zip(nodes, links, [self.names] * len(self), strict=True))

    def to_columns(self) -> dict[str, Any]:
        """Plain numeric arrays, each as narrow as its values allow, and the function names."""
        return {
            "nodes": {field: _narrow(self.nodes[field]) for field in NODE.names or ()},
            "links": {field: _narrow(self.links[field]) for field in LINK.names or ()},
            "first_node": _narrow(self.first_node),
            "first_link": _narrow(self.first_link),
            "activations": list(self.names.activation[len(ACTIVATIONS) :]),
            "aggregations": list(self.names.aggregation[len(AGGREGATIONS) :]),
        }

    @staticmethod
    def from_columns(columns: dict[str, Any]) -> "Genes":
        """The inverse of `to_columns`. For columns from a file, use `neat_files.read_columns`."""
        first_node, first_link = (columns[name].astype(np.int64) for name in ("first_node", "first_link"))
        nodes, links = np.zeros(first_node[-1], NODE), np.zeros(first_link[-1], LINK)
        for records, fields in ((nodes, columns["nodes"]), (links, columns["links"])):
            for field in records.dtype.names or ():
                records[field] = fields[field]
        names = BUILT_IN.including(columns["activations"], columns["aggregations"])
        return Genes(nodes, links, first_node, first_link, names)

    def to_json(self, index: int) -> dict[str, Any]:
        genome = self[index]
        nodes = [dict(zip(NODE.names or (), node, strict=True)) for node in genome.nodes.tolist()]
        for node in nodes:
            node["activation"] = self.names.activation[node["activation"]]
            node["aggregation"] = self.names.aggregation[node["aggregation"]]
        connections = [
            {"from": source, "to": target, "weight": weight, "enabled": enabled, "innovation": innovation}
            for source, target, innovation, weight, enabled in genome.links.tolist()
        ]
        return {"nodes": nodes, "connections": connections}

    @staticmethod
    def from_json(data: Any, inputs: int, outputs: int) -> "Genes":
        """One genome from untrusted data, or a `UserError`."""
        from evoarena.agents.neat_files import read_json

        return read_json(data, inputs, outputs)

    def sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each genome's number of nodes and of enabled links."""
        return np.diff(self.first_node), np.diff(offsets(self.links["enabled"])[self.first_link])

    def function_names(self) -> tuple[set[str], set[str]]:
        """The activations and the aggregations that any node has."""
        activations, aggregations = (
            {names[code] for code in np.flatnonzero(np.bincount(self.nodes[field]))}
            for field, names in self.names._asdict().items()
        )
        return activations, aggregations


def pack(genome: Any) -> Packed:
    nodes = genome.nodes.items()
    names = BUILT_IN.including(
        [node.activation for _, node in nodes], [node.aggregation for _, node in nodes]
    )
    # Genomes saved by neat-python 0.92 have neither time constants nor innovation numbers.
    node_rows = [
        (
            key,
            node.bias,
            node.response,
            getattr(node, "time_constant", 1.0),
            names.activation.index(node.activation),
            names.aggregation.index(node.aggregation),
        )
        for key, node in nodes
    ]
    link_rows = [
        (source, target, getattr(link, "innovation", 0), link.weight, link.enabled)
        for (source, target), link in genome.connections.items()
    ]
    return np.array(node_rows, NODE).tobytes(), np.array(link_rows, LINK).tobytes(), names


def unpack(packed: Packed) -> tuple[dict[int, Any], dict[tuple[int, int], Any]]:
    """A genome's `nodes` and `connections`, as neat-python's own genes."""
    from neat.genes import DefaultConnectionGene, DefaultNodeGene

    node_bytes, link_bytes, names = packed
    nodes, connections = {}, {}
    for key, bias, response, time_constant, activation, aggregation in np.frombuffer(
        node_bytes, NODE
    ).tolist():
        node = nodes[key] = DefaultNodeGene(key)
        node.bias, node.response = bias, response
        node.activation, node.aggregation = names.activation[activation], names.aggregation[aggregation]
        node.time_constant = time_constant
    for source, target, innovation, weight, enabled in np.frombuffer(link_bytes, LINK).tolist():
        link = DefaultConnectionGene((source, target), innovation)
        link.weight, link.enabled = weight, enabled
        connections[link.key] = link
    return nodes, connections


def offsets(counts: np.ndarray) -> np.ndarray:
    """Where each of some consecutive runs starts, and where the last one ends."""
    first = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=first[1:])
    return first


def longest(first: np.ndarray) -> int:
    """The most records that any one genome has."""
    return int((first[1:] - first[:-1]).max(initial=0))


def _gather(records: np.ndarray, first: np.ndarray, genomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    counts = first[genomes + 1] - first[genomes]
    new_first = offsets(counts)
    rows = np.repeat(first[genomes] - new_first[:-1], counts) + np.arange(new_first[-1])
    return records.take(rows), new_first


def _join(parts: Sequence[bytes], dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    ends = np.fromiter(accumulate(map(len, parts), initial=0), np.int64, len(parts) + 1)
    # A bytearray, because Numba would compile every kernel again for a read-only array.
    return np.frombuffer(bytearray().join(parts), dtype), ends // dtype.itemsize


def _cut(records: np.ndarray, first: np.ndarray) -> list[bytes]:
    whole = records.view(np.uint8).tobytes()
    return [whole[start:stop] for start, stop in pairwise((first * records.itemsize).tolist())]


def _recode(node_bytes: bytes, old: Names, new: Names) -> bytes:
    if old == new:
        return node_bytes
    nodes = np.frombuffer(bytearray(node_bytes), NODE)
    for field, old_names, new_names in zip(Names._fields, old, new, strict=True):
        nodes[field] = [new_names.index(old_names[code]) for code in nodes[field]]
    return nodes.tobytes()


def _narrow(column: np.ndarray) -> np.ndarray:
    if column.dtype.kind != "i":
        return column.copy()
    return column.astype(np.min_scalar_type(-1 - int(np.abs(column).max(initial=0))))
