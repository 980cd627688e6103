"""`model`: each op of a model, with the kernel that TensorFlow would choose."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tfindex.cache import StrPath
from tfindex.errors import TfindexError
from tfindex.query.answers import Location
from tfindex.query.kernels import Kernel
from tfindex.query.model.choice import Choice, Chooser, Request
from tfindex.query.model.graphs import GraphReader
from tfindex.query.reader import Reader
from tfindex.query.spelling import device_name


@dataclass
class Need:
    op: str
    nodes: int
    device: str
    status: str  # ok, no_kernel or unknown_op.
    class_name: str | None
    location: Location | None  # Of the kernel's own code if that is known, else of its registration.
    reason: str | None
    saver_only: bool = True  # All its nodes only save or restore checkpoints.


@dataclass
class Needs:
    files: dict[str, str]  # Each with its kind: GraphDef, MetaGraph or SavedModel.
    nodes: int  # Without the calls of library functions.
    ops: list[Need]
    missing: list[str]
    warnings: list[str]


class Tally(NamedTuple):
    files: dict[str, str]
    choices: list[tuple[Request, int, Choice]]  # With the number of nodes.
    computing: set[Request]  # Those of nodes outside the saver.

    def kernels(self) -> Iterator[tuple[Request, int, Choice, Kernel | None]]:
        for request, count, choice in self.choices:
            kernels: Sequence[Kernel | None] = choice.kernels or (None,)
            yield from ((request, count, choice, kernel) for kernel in kernels)


def tally(reader: Reader, files: Sequence[StrPath], device: str | None) -> Tally:
    if not files:
        raise TfindexError("Give a model: a SavedModel's folder, or a GraphDef or MetaGraph file.")
    graphs = GraphReader(reader)
    chooser = Chooser(reader, graphs.dtype_names)
    kinds, computing, saving = {}, Counter[Request](), Counter[Request]()
    for file in files:
        graph = graphs.read(file)
        kinds[str(file)] = graph.kind
        for requests, nodes in ((computing, graph.nodes), (saving, graph.saver_nodes)):
            requests.update(chooser.request(node, device) for node in nodes if node.op not in graph.functions)
    choices = [(request, count, chooser.choose(request)) for request, count in (computing + saving).items()]
    return Tally(kinds, choices, set(computing))


def needs(reader: Reader, files: Sequence[StrPath], device: str | None) -> Needs:
    counted = tally(reader, files, device_name(device))
    found: dict[tuple[str, ...], Need] = {}
    for request, count, choice, kernel in counted.kernels():
        class_name = kernel.class_name if kernel else None
        key = request.op, request.device, class_name or "", choice.reason or ""
        if key not in found:
            code = reader.symbol(kernel.logic_id or kernel.method_id) if kernel else None
            location = code.location if code else reader.location(kernel.path, kernel.line) if kernel else None
            found[key] = Need(request.op, 0, request.device, choice.status, class_name, location, choice.reason)
        found[key].nodes += count
        found[key].saver_only &= request not in counted.computing
    nodes = sum(count for _, count, _ in counted.choices)
    return Needs(counted.files, nodes, [found[key] for key in sorted(found)], reader.missing(), reader.warnings())
