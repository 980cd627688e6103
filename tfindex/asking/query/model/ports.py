"""The inputs and outputs of a graph or a Lite model."""

from collections.abc import Iterator
from typing import Any

from tfindex.asking.query.model.answers import Port
from tfindex.asking.query.model.flatbuffer import End
from tfindex.asking.query.model.graphs import Graph
from tfindex.asking.query.model.lite import type_name
from tfindex.asking.query.model.parts import INITIALIZER, GraphPart
from tfindex.asking.query.reader import Reader
from tfindex.common.dtypes import python_name

NO_RESULT = ("Const", "NoOp", "Placeholder", "Assert", "Assign", "AssignVariableOp", "VarIsInitializedOp")
MAX_PORTS = 50  # Of each direction. A training graph has hundreds of loose ends.


def lite_ports(reader: Reader, file: str, ends: list[End]) -> list[Port]:
    return [Port(file, end.direction, end.name, type_name(reader, end.type), _sizes(end.shape)) for end in ends]


def _sizes(sizes: list[int]) -> list[int | None]:
    return [None if size < 0 else size for size in sizes]


def _shape(shape: Any) -> list[int | None] | None:
    return None if shape.unknown_rank else _sizes([dim.size for dim in shape.dim])


def graph_ports(file: str, graph: Graph, dtype_names: dict[int, str]) -> Iterator[Port]:
    """By its signatures where it has any. A Lite model has no message here."""

    def dtype(number: int) -> str | None:
        return python_name(dtype_names[number]) if number and number in dtype_names else None

    if graph.message is None:
        return
    holder = graph.message.meta_graphs[0] if graph.kind == "SavedModel" else graph.message
    signatures = {name: one for name, one in getattr(holder, "signature_def", {}).items() if name != INITIALIZER}
    for signature, described in sorted(signatures.items()):
        for direction, tensors in (("input", described.inputs), ("output", described.outputs)):
            for name, tensor in sorted(tensors.items()):
                yield Port(file, direction, name, dtype(tensor.dtype), _shape(tensor.tensor_shape), signature)
    if signatures:
        return
    outermost = getattr(holder, "graph_def", holder).node
    own = {used.node.name for used in graph.nodes if used.part == GraphPart.MODEL}
    for node in [node for node in outermost if node.op == "Placeholder" and node.name in own][:MAX_PORTS]:
        shape = _shape(node.attr["shape"].shape) if "shape" in node.attr else None
        yield Port(file, "input", node.name, dtype(node.attr["dtype"].type), shape)
    read = {name.removeprefix("^").partition(":")[0] for node in outermost for name in node.input}
    loose = [node for node in outermost if node.name in own and node.name not in read and node.op not in NO_RESULT]
    yield from (Port(file, "output", node.name, None, None, certain=False) for node in loose[:MAX_PORTS])
