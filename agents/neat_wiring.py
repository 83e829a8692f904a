"""Turns a batch of NEAT genomes into flat networks that give the outputs of `neat.nn`'s.

Only nodes that reach an output over enabled links are kept. neat-python's recurrent network also
evaluates some others, whose values no output can see.
"""

from typing import Any, NamedTuple

import numpy as np

from evoarena.agents.neat_genes import ACTIVATIONS, Genes, longest
from evoarena.agents.neat_hashing import EMPTY, mask_above, place_of, routine
from evoarena.errors import UserError
from evoarena.kernels.compiling import compiled


class Wiring(NamedTuple):
    """Slots hold a network's values: the inputs, the outputs, then other nodes. Unwritten ones stay 0."""

    first_node: np.ndarray  # per genome, and one more: its range of nodes, in the order of evaluation
    slot: np.ndarray  # per node
    activation: np.ndarray  # codes past the built-in ones are a user's own functions
    aggregation: np.ndarray
    bias: np.ndarray
    response: np.ndarray
    first_link: np.ndarray  # per node, and one more
    source: np.ndarray  # per link: a slot
    weight: np.ndarray
    sigmoid_outputs: np.ndarray  # per genome: 1 if every output node is a sigmoid
    slots: int  # the most that any genome needs
    most_links: int  # the most that enter any node


_SIGMOID = ACTIVATIONS.index("sigmoid")
_NONE = -1
_UNSEEN, _WAITING, _READY, _IN_CYCLE = range(4)  # a node that a cycle feeds is in it too

# Work space for one genome: a vertex per node gene and an edge per link gene, at the gene's own index.
_VERTEX = np.dtype([(field, "i8") for field in ("slot", "state", "first_edge", "next_edge", "caller")])
_EDGE = np.dtype([("origin", "i8"), ("next", "i8")])  # origin: a vertex, or an input's negative key
_STEP = np.dtype([("gene", "i8"), ("slot", "i8"), ("end_of_links", "i8")])
_TOTALS = np.dtype(
    [(field, "i8") for field in ("inputs", "outputs", "feed_forward", "steps", "links", "slots")]
)


def wire(genes: Genes, inputs: int, outputs: int, feed_forward: bool) -> Wiring:
    most_nodes = longest(genes.first_node)
    totals = np.array([(inputs, outputs, feed_forward, 0, 0, inputs + outputs)], _TOTALS)
    first_step = np.zeros(len(genes) + 1, np.int32)
    steps = np.empty(len(genes.nodes), _STEP)
    source, weight = np.empty(len(genes.links), np.int32), np.empty(len(genes.links))
    sigmoid_outputs = np.ones(len(genes), np.int32)
    vertices, edges = np.empty(most_nodes, _VERTEX), np.empty(longest(genes.first_link), _EDGE)
    table, vertex_at = np.empty((2, mask_above(2 * most_nodes) + 1), np.int64)
    fits = _wire_all(
        *(genes.nodes, genes.links, genes.first_node, genes.first_link),
        *(totals, vertices, edges, table, vertex_at),
        *(first_step, steps, source, weight, sigmoid_outputs),
    )
    if not fits:
        raise UserError(
            f"A NEAT genome does not fit {inputs} inputs and {outputs} outputs: "
            "it lacks an output node, or has a connection from an input or node that does not exist."
        )
    *_, step_count, link_count, slots = totals[0].item()
    steps = steps[:step_count]
    nodes = genes.nodes.take(steps["gene"])
    first_link = np.zeros(step_count + 1, np.int32)
    first_link[1:] = steps["end_of_links"]
    return Wiring(
        first_node=first_step,
        slot=steps["slot"].astype(np.int32),
        activation=nodes["activation"].copy(),
        aggregation=nodes["aggregation"].copy(),
        bias=nodes["bias"].copy(),
        response=nodes["response"].copy(),
        first_link=first_link,
        source=source[:link_count],
        weight=weight[:link_count],
        sigmoid_outputs=sigmoid_outputs,
        slots=slots,
        most_links=longest(first_link),
    )


@compiled
def _wire_all(
    all_nodes: np.ndarray,
    all_links: np.ndarray,
    first_node: np.ndarray,
    first_link: np.ndarray,
    totals: np.ndarray,
    vertices: np.ndarray,
    edges: np.ndarray,
    table: np.ndarray,
    vertex_at: np.ndarray,
    first_step: np.ndarray,
    steps: np.ndarray,
    source: np.ndarray,
    weight: np.ndarray,
    sigmoid_outputs: np.ndarray,
) -> bool:
    total = totals[0]
    for genome in range(len(sigmoid_outputs)):
        nodes = all_nodes[first_node[genome] : first_node[genome + 1]]
        links = all_links[first_link[genome] : first_link[genome + 1]]
        if not _build_graph(nodes, links, total, vertices, edges, table, vertex_at):
            return False
        slots = total.inputs + total.outputs
        for index in range(len(nodes)):
            if 0 <= nodes[index].key < total.outputs:
                sigmoid_outputs[genome] &= nodes[index].activation == _SIGMOID
                slots = _walk(
                    index, slots, first_node[genome], links, total, vertices, edges, steps, source, weight
                )
        total.slots = max(total.slots, slots)
        first_step[genome + 1] = total.steps
    return True


@routine
def _build_graph(
    nodes: np.ndarray,
    links: np.ndarray,
    total: Any,
    vertices: np.ndarray,
    edges: np.ndarray,
    table: np.ndarray,
    vertex_at: np.ndarray,
) -> bool:
    """Chain each node's enabled links together, in the genome's order. False if a node is missing."""
    mask = mask_above(2 * len(nodes))
    for place in range(mask + 1):
        table[place] = EMPTY
    outputs = 0
    for index in range(len(nodes)):
        key, vertex = nodes[index].key, vertices[index]
        place = place_of(table, mask, key)
        table[place], vertex_at[place] = key, index
        is_output = 0 <= key < total.outputs
        outputs += is_output
        vertex.slot = total.inputs + key if is_output else _NONE
        vertex.state, vertex.first_edge = _UNSEEN, _NONE
    for index in range(len(links) - 1, -1, -1):
        link, edge = links[index], edges[index]
        place = place_of(table, mask, link.target)
        if not link.enabled or table[place] == EMPTY:
            continue
        target = vertices[vertex_at[place]]
        edge.origin, edge.next, target.first_edge = link.source, target.first_edge, index
        if not -total.inputs <= link.source < 0:
            place = place_of(table, mask, link.source)
            if table[place] == EMPTY:
                return False
            edge.origin = vertex_at[place]
    return outputs == total.outputs


@routine
def _walk(
    output: int,
    slots: int,
    first_gene: int,
    links: np.ndarray,
    total: Any,
    vertices: np.ndarray,
    edges: np.ndarray,
    steps: np.ndarray,
    source: np.ndarray,
    weight: np.ndarray,
) -> int:
    """Go depth first from an output, adding each node after those that feed it. Returns the slots in use."""
    at = output if vertices[output].state == _UNSEEN else _NONE
    vertices[output].caller = _NONE
    while at != _NONE:
        vertex = vertices[at]
        if vertex.state == _UNSEEN:
            vertex.state, vertex.next_edge = _WAITING, vertex.first_edge
            if vertex.slot == _NONE:
                vertex.slot = slots
                slots += 1
        if vertex.next_edge != _NONE:
            edge = edges[vertex.next_edge]
            vertex.next_edge = edge.next
            if edge.origin >= 0 and vertices[edge.origin].state == _UNSEEN:
                vertices[edge.origin].caller, at = at, edge.origin
            continue

        end, fed, index = total.links, True, vertex.first_edge
        while index != _NONE:
            origin = edges[index].origin
            source[end] = -1 - origin if origin < 0 else vertices[origin].slot
            weight[end] = links[index].weight
            fed &= origin < 0 or vertices[origin].state == _READY
            end, index = end + 1, edges[index].next
        vertex.state = _READY if fed else _IN_CYCLE
        # A feed-forward network never evaluates a cycle, nor a recurrent one a node without links.
        if fed if total.feed_forward else end > total.links:
            step = steps[total.steps]
            step.gene, step.slot, step.end_of_links = first_gene + at, vertex.slot, end
            total.steps, total.links = total.steps + 1, end
        at = vertex.caller
    return slots
