"""Sorts a graph's nodes by when they run: in a call of the model, in its saver, or never."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple

SAVER = re.compile(r"save(_\d+)?/|__inference__traced_(save|restore)_")
INITIALIZER = "__saved_model_init_op"  # A signature that runs once, when the model is loaded.
MUST_COMPILE = "_XlaMustCompile"  # What `jit_compile=True` leaves on a function and on its calls.
# They hand a resource to the function that XLA compiles, and stay outside it.
RESOURCE_HANDLES = frozenset({"VarHandleOp", "VariableV2", "Variable"})


class GraphPart(StrEnum):
    MODEL = "model"
    SAVER = "saver"  # Saving, restoring and initialising.
    UNUSED = "unused"  # No signature reaches it.


class GraphNode(NamedTuple):
    node: Any  # A NodeDef.
    part: GraphPart
    compiled: bool = False  # Inside a function with `jit_compile=True`.
    outside: bool = False  # It only feeds or calls the model's functions, so compiling those leaves it as it is.


def nodes_of(graph: Any, signatures: Any) -> Iterator[GraphNode]:
    """`graph` is a GraphDef; `signatures` those of its MetaGraph. With none, all but the saver is the model."""
    functions = {function.signature.name: function for function in graph.library.function}
    served = [signature for name, signature in signatures.items() if name != INITIALIZER]
    if served:
        model = _feeding(graph, _outputs(served))
    else:
        model = {node.name for node in graph.node if not SAVER.match(node.name)}
    savers = [name for name in functions if SAVER.match(name)]
    saving = {
        n.name
        for n in graph.node
        if SAVER.match(n.name) or (savers and any(map(SAVER.match, _called_by(n, functions))))
    }
    setup = _feeding(graph, [*saving, *_outputs(signatures[name] for name in signatures if name == INITIALIZER)])
    if savers and not served:  # TensorFlow 2 keeps the model in functions, and all else in the graph feeds the saver.
        model -= setup
    nodes = {part: list[Any]() for part in GraphPart}
    for node in graph.node:
        nodes[
            GraphPart.MODEL if node.name in model else GraphPart.SAVER if node.name in setup else GraphPart.UNUSED
        ].append(node)
    is_wrapped = bool(served) and any(node.op.endswith("PartitionedCall") for node in nodes[GraphPart.MODEL])
    called = _called(functions)
    uncalled = [name for name in functions if name not in savers and name not in called]
    roots = {GraphPart.MODEL: [] if served else uncalled, GraphPart.SAVER: savers, GraphPart.UNUSED: functions}
    seen: set[str] = set()
    for part, own in nodes.items():
        for node in (node for node in own if node.op not in functions):
            yield GraphNode(node, part, outside=is_wrapped or node.op in RESOURCE_HANDLES)
        for name, compiled in _reached(own if functions else [], functions, roots[part]).items():
            if name not in seen:
                seen.add(name)
                yield from (GraphNode(n, part, compiled) for n in functions[name].node_def if n.op not in functions)


def _outputs(signatures: Iterable[Any]) -> list[str]:
    return [name for signature in signatures for output in signature.outputs.values() for name in _tensors(output)]


def _feeding(graph: Any, pending: list[str]) -> set[str]:
    """The names of the nodes that these tensors need."""
    inputs = {node.name: node.input for node in graph.node} if pending else {}
    found: set[str] = set()
    while pending:
        if (name := pending.pop().removeprefix("^").partition(":")[0]) not in found:
            found.add(name)
            pending += inputs.get(name, ())
    return found


def _tensors(info: Any) -> Iterator[str]:
    sparse = info.coo_sparse
    yield from (info.name, sparse.values_tensor_name, sparse.indices_tensor_name, sparse.dense_shape_tensor_name)
    for component in info.composite_tensor.components:
        yield from _tensors(component)


def _called_by(node: Any, functions: dict[str, Any]) -> list[str]:
    named = [
        node.op,
        *(name for attr in node.attr.values() for name in (attr.func.name, *(f.name for f in attr.list.func))),
    ]
    return [name for name in named if name in functions]


def _called(functions: dict[str, Any]) -> set[str]:
    return {
        name for function in functions.values() for node in function.node_def for name in _called_by(node, functions)
    }


def _reached(nodes: list[Any], functions: dict[str, Any], also: Iterable[str] = ()) -> dict[str, bool]:
    """The functions that these nodes call, at any depth, and whether XLA compiles each."""
    pending = [(name, _must_compile(node)) for node in nodes for name in _called_by(node, functions)]
    pending += [(name, False) for name in also]
    reached: dict[str, bool] = {}
    while pending:
        name, compiled = pending.pop()
        compiled = compiled or _must_compile(functions[name])
        if name not in reached or (compiled and not reached[name]):
            reached[name] = compiled
            for node in functions[name].node_def:
                pending += [(called, compiled or _must_compile(node)) for called in _called_by(node, functions)]
    return reached


def _must_compile(node_or_function: Any) -> bool:
    return MUST_COMPILE in node_or_function.attr and bool(node_or_function.attr[MUST_COMPILE].b)
