"""What each op of a TensorFlow Lite model needs of the interpreter."""

from collections import Counter

from tfindex.asking.query.model.answers import Need
from tfindex.asking.query.model.choice import Chooser, NodeOutcome
from tfindex.asking.query.model.flatbuffer import Operator
from tfindex.asking.query.model.graphs import GraphReader
from tfindex.asking.query.ops.definitions import read_lite_op, read_op
from tfindex.asking.query.reader import Reader


def lite_needs(reader: Reader, operators: Counter[Operator], name: str) -> list[Need]:
    reader.require("lite_ops", "A TensorFlow Lite model")
    found: dict[tuple[object, ...], Need] = {}
    graphs = GraphReader(reader) if any(operator.node for operator in operators) else None
    chooser = Chooser(reader, graphs.dtype_names if graphs else {})
    for operator, count in operators.items():
        if graphs and operator.node:
            need = _flex(reader, chooser, graphs.node_in(operator.node, name))
        else:
            need = _own(reader, operator)
        need = found.setdefault((need.op, operator.version, need.class_name, need.reason), need)
        need.nodes, need.version = need.nodes + count, operator.version
        need.types = sorted({*need.types, *(type_name(reader, code) for code in operator.types)})
    return list(found.values())


def _own(reader: Reader, operator: Operator) -> Need:
    is_custom, here = operator.custom_name is not None, f"TensorFlow {reader.version}"
    query = f"SELECT name FROM lite_ops WHERE {'name = ? AND NOT builtin' if is_custom else 'code = ?'}"
    known = reader.column(query, operator.custom_name if is_custom else operator.code)
    name = known[0] if known else operator.custom_name or f"builtin {operator.code}"
    op = read_lite_op(reader, name) if known else None
    has_all = reader.row("SELECT 1 FROM lite_ops WHERE code NOT NULL") is not None
    reason: str | None
    if op is None and is_custom:
        status, outcome, reason = "unknown", NodeOutcome.UNKNOWN, "a custom op: the app must register its kernel"
    elif op is None and has_all:
        status, outcome, reason = "unknown_op", NodeOutcome.FAILS, f"an op that is newer than {here}"
    elif op is None or op.max_version is None:
        reason = f"the interpreter of {here} does not register it itself" if op and reader.meta["source"] else None
        status, outcome = "unknown", NodeOutcome.UNKNOWN
    elif operator.version > op.max_version:
        status, outcome, reason = "too_new", NodeOutcome.FAILS, f"too new: {here} takes up to version {op.max_version}"
    else:
        status, outcome, reason = "ok", NodeOutcome.RUNS, "a custom op that ships with Lite" if is_custom else None
    code = op and (op.eval or op.registration)
    return Need(
        op=name,
        nodes=0,
        device="CPU",
        status=status,
        class_name=code.name if code else None,
        location=code.location if code else op.registered if op else None,
        reason=reason,
        outcome=outcome.value,
        kind="custom" if is_custom else "builtin",
    )


def _flex(reader: Reader, chooser: Chooser, node: object) -> Need:
    request = chooser.request(node, "CPU")
    choice = chooser.choose(request)
    kernel = next(iter(choice.kernels), None)
    is_listed = read_op(reader, request.op).flex is not False
    reason = f"TensorFlow's {request.op}: needs the Flex delegate"
    if not is_listed:
        reason += ", and is not on its allow-list"
    return Need(
        op=f"Flex{request.op}",
        nodes=0,
        device="CPU",
        status=choice.status,
        class_name=kernel and kernel.class_name,
        location=chooser.location_of(kernel),
        reason=choice.reason or reason,
        outcome=choice.outcome.value,
        kind="flex",
    )


def type_name(reader: Reader, code: int) -> str:
    names = (reader.meta.get("_lite_types") or "").lower().split()
    return names[code] if 0 <= code < len(names) else f"type {code}"
