"""`model`: each op of a model, with the kernel that TensorFlow would choose."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from tfindex.asking.query.answers import Rewrite
from tfindex.asking.query.model.answers import LITE, Need, Needs, Port
from tfindex.asking.query.model.choice import Chooser, KernelRequest, NodeKernelChoice, NodeOutcome, device_in
from tfindex.asking.query.model.flatbuffer import is_lite, read_ends, read_operators
from tfindex.asking.query.model.graphs import GraphReader, model_file
from tfindex.asking.query.model.keras_files import is_keras_file, read_keras_file, summary_of
from tfindex.asking.query.model.lite import lite_needs
from tfindex.asking.query.model.optimiser import ops_it_may_add
from tfindex.asking.query.model.parts import GraphNode, GraphPart
from tfindex.asking.query.model.ports import graph_ports, lite_ports
from tfindex.asking.query.names.spelling import device_name
from tfindex.asking.query.ops.kernels import Kernel
from tfindex.asking.query.ops.onednn import onednn_is_on
from tfindex.asking.query.ops.rewrites import conversions_of
from tfindex.asking.query.ops.traits import refusing_ops
from tfindex.asking.query.reader import Reader
from tfindex.common.cache.places import StrPath
from tfindex.common.errors import TfindexError


class Tally(NamedTuple):
    files: dict[str, str]
    counts: Counter[tuple[KernelRequest, GraphPart]]
    chooser: Chooser
    ports: list[Port]
    unseeded: set[str]  # The ops of which some node has no seed.

    def kernels(self) -> Iterator[tuple[KernelRequest, GraphPart, NodeKernelChoice, Kernel | None]]:
        for request, part in self.counts:
            choice = self.chooser.choose(request)
            kernels: Sequence[Kernel | None] = choice.kernels or (None,)
            yield from ((request, part, choice, kernel) for kernel in kernels)


def tally(reader: Reader, files: Sequence[StrPath], device_of: Callable[[GraphNode], str]) -> Tally:
    if not files:
        raise TfindexError("Give a model: a SavedModel's folder, or a GraphDef or MetaGraph file.")
    graphs = GraphReader(reader)
    chooser = Chooser(reader, graphs.dtype_names)
    kinds, counts, ports = {}, Counter[tuple[KernelRequest, GraphPart]](), list[Port]()
    unseeded = set[str]()
    for file in files:
        graph = graphs.read(file)
        kinds[str(file)] = graph.kind
        counts.update((chooser.request(used.node, device_of(used)), used.part) for used in graph.nodes)
        unseeded.update(used.node.op for used in graph.nodes if _lacks_a_seed(used.node.attr))
        ports += graph_ports(str(file), graph, graphs.dtype_names)
    return Tally(kinds, counts, chooser, ports, unseeded)


def _lacks_a_seed(attrs: Any) -> bool:
    return not any(name in attrs and attrs[name].i for name in ("seed", "seed2"))


def _device(used: GraphNode, asked: str | None) -> str:
    """The saver runs on the CPU, wherever the model does."""
    if used.part == GraphPart.SAVER or (used.outside and asked and asked.startswith("XLA")):
        return "CPU"
    device = asked or device_in(used.node.device)
    return f"XLA_{device}_JIT" if used.compiled and device in ("CPU", "GPU") else device


def needs(reader: Reader, files: Sequence[StrPath], device: str | None) -> Needs:
    asked = device_name(device)
    saved = [summary_of(read_keras_file(path)) for file in files if is_keras_file(path := model_file(file))]
    if saved:
        others = [file for file in files if not is_keras_file(model_file(file))]
        answer = needs(reader, others, device) if others else Needs({}, 0, [], [], [], NodeOutcome.UNKNOWN.value)
        answer.files |= {model.path: "Keras" for model in saved}
        answer.keras_models = saved
        return answer
    lite = {str(file): read_operators(path) for file in files if is_lite(path := model_file(file))}
    if lite and asked not in (None, "CPU"):
        raise TfindexError("Only a delegate itself knows which ops of a Lite model it takes. Leave out --device.")
    ops = lite_needs(reader, sum(lite.values(), Counter()), ", ".join(lite)) if lite else []
    answer = Needs(dict.fromkeys(lite, LITE), sum(need.nodes for need in ops), ops, [], [])
    answer.ports = [port for file in lite for port in lite_ports(reader, file, read_ends(model_file(file)))]
    if (graphs := [file for file in files if str(file) not in lite]) or not lite:
        counted = tally(reader, graphs, lambda used: _device(used, asked))
        answer.files |= counted.files
        answer.ports += counted.ports
        answer.nodes += counted.counts.total()
        answer.ops += (found := _graph_needs(counted))
        own = [need for need in found if need.part == GraphPart.MODEL]
        _add_fusions_and_lite_gaps(reader, answer, own)
        refusing = refusing_ops(
            reader, {need.op for need in own if not need.device.startswith("XLA")}, counted.unseeded
        )
        answer.refusing = [one for one in refusing if asked in (None, one.device)]
    answer.ops.sort(key=lambda need: need.op)
    answer.missing = reader.atlas_release_warning(answer) + reader.missing("each kernel's line")
    answer.warnings, answer.outcome = reader.warnings(answer), worst_outcome(answer.ops)
    return answer


def _add_fusions_and_lite_gaps(reader: Reader, answer: Needs, own: list[Need]) -> None:
    uncompiled = {need.op for need in own if not need.device.startswith("XLA")}
    is_on_cpu = any(need.device == "CPU" for need in own)
    answer.may_add = [rule for rule in ops_it_may_add(reader, uncompiled) if is_on_cpu or not rule.needs_onednn]
    conversions = {need.op: conversions_of(reader, need.op) for need in own}
    if conversions and None not in conversions.values():
        answer.no_builtin = sorted(op for op, rules in conversions.items() if all(map(_needs_flex, rules or ())))


def _needs_flex(rule: Rewrite) -> bool:
    return any(name.startswith("Flex") for name in rule.becomes)


def _graph_needs(counted: Tally) -> list[Need]:
    found: dict[tuple[str, ...], Need] = {}
    chooser = counted.chooser
    for request, part, choice, kernel in sorted(counted.kernels(), key=lambda row: list(GraphPart).index(row[1])):
        runs_as = None
        if kernel and request.device == "CPU" and not request.label:
            attrs = chooser.attrs_of(request)
            runs_as = chooser.replacement(request.op, attrs, onednn_is_on(chooser.reader))
            kernel = chooser.choose_by_types(runs_as, "CPU", attrs) if runs_as else kernel
        class_name = kernel.class_name if kernel else None
        key = request.op, request.device, class_name or "", choice.reason or ""
        if key not in found:
            found[key] = Need(
                op=request.op,
                nodes=0,
                device=request.device,
                status=choice.status,
                class_name=class_name,
                location=chooser.location_of(kernel),
                reason=choice.reason,
                outcome=choice.outcome.value,
                part=part.value,
                runs_as=runs_as,
            )
        found[key].nodes += counted.counts[request, part]
    return [found[key] for key in sorted(found)]


def worst_outcome(ops: list[Need]) -> str:
    outcomes = {need.outcome for need in ops if need.part == GraphPart.MODEL}
    return next(
        (o for o in (NodeOutcome.FAILS, NodeOutcome.UNKNOWN, NodeOutcome.FALLS_BACK) if o in outcomes), NodeOutcome.RUNS
    ).value
