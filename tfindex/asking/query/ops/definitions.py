"""Reads an op: its signature, its Python names, its gradients and its checks."""

import json

from tfindex.asking.query.answers import Check, Gradient, LiteOp, Location, Op, Parameter, Symbol
from tfindex.asking.query.lines import lines_or_none
from tfindex.asking.query.reader import Reader
from tfindex.common.gradients import Registry

MAX_PYTHON_NAMES = 3
# A name stands for an op if its `fit` is below this, and not this much worse than the best name's.
MAX_FIT, FIT_SPREAD = 7.0, 3.5


def read_op(reader: Reader, name: str) -> Op:
    summary, category, in_runtime, deprecation, path, line, flex, provenance = reader.row(
        "SELECT summary, category, in_runtime, deprecation, path, line, flex, provenance FROM ops WHERE name = ?", name
    ) or (None, None, 0, None, None, None, None, None)
    arguments = reader.rows("SELECT direction, name, type, description FROM op_args WHERE op = ? ORDER BY rowid", name)
    attrs = reader.rows(
        "SELECT name, type, description, default_value, allowed FROM op_attrs WHERE op = ? ORDER BY position", name
    )
    return Op(
        name=name,
        summary=summary,
        category=category,
        in_runtime=None if in_runtime is None else bool(in_runtime),
        deprecation=deprecation,
        location=reader.place(path, line),
        unplaced=None if path else _why_unplaced(reader, is_in_atlas=provenance is not None),
        flex=None if flex is None else bool(flex),
        inputs=[Parameter(*argument) for direction, *argument in arguments if direction == "input"],
        outputs=[Parameter(*argument) for direction, *argument in arguments if direction == "output"],
        attrs=[
            Parameter(attr, kind, about, default, allowed and json.loads(allowed))
            for attr, kind, about, default, allowed in attrs
        ],
    )


def _why_unplaced(reader: Reader, is_in_atlas: bool) -> str:
    from tfindex.common.history.releases import numbers_of

    release = reader.meta.get("atlas_release")
    if reader.meta["source"] or release is None:
        return "in C++ that is not indexed"
    if is_in_atlas:
        return f"in C++, but not in the file that has it in TensorFlow {release}: this release has no such file"
    if numbers_of(reader.version or "") < numbers_of(release):
        return f"in C++, in an unknown file: the op was gone by TensorFlow {release}, whose files tfindex knows"
    return f"in C++, in an unknown file: the op is newer than tfindex's file list for TensorFlow {release}"


def signature_of(op: Op) -> str:
    """`(a: T, b: T) -> product: T`"""
    inputs, outputs = (", ".join(f"{p.name}: {p.type}" for p in side) for side in (op.inputs, op.outputs))
    return f"({inputs}) -> {outputs if len(op.outputs) == 1 else f'({outputs})'}"


def read_python_names(reader: Reader, op: str) -> list[Symbol]:
    """The few public names that best stand for the op, and its wrapper."""
    wrappers = reader.wrappers(op)[:1]
    rows = reader.rows(
        "SELECT entry, fit FROM _entry_ops WHERE op = ? AND fit < ? ORDER BY fit LIMIT ?", op, MAX_FIT, MAX_PYTHON_NAMES
    )
    # A wrapper with a name such as tf.nn.relu is among the best. One that is only in tf.raw_ops comes last.
    entries = [entry for entry, fit in rows if fit < rows[0][1] + FIT_SPREAD]
    names = {entry: reader.canonical_name(entry) for entry in [*entries, *wrappers]}
    found = (reader.public_symbol(name) if name else reader.symbol(entry) for entry, name in names.items())
    return sorted(filter(None, found), key=lambda symbol: ".raw_ops." in symbol.name)


def read_gradients(reader: Reader, op: str) -> list[Gradient]:
    rows = reader.rows(
        """
        SELECT language, registry, function, path, line, symbol_id FROM gradients
        WHERE op = ? ORDER BY language DESC, registry
        """,
        op,
    )
    gradients = []
    for language, registry, function, path, line, symbol_id in rows:
        ops = reader.column("SELECT op FROM _entry_ops WHERE entry = ? AND usual ORDER BY rank", symbol_id)
        gives_none = language == "python" and not ops and _returns_only_none(reader, symbol_id)
        gradients.append(
            Gradient(
                language=language,
                function=function,
                location=reader.location(path, line),
                ops=ops,
                registry=Registry(registry) if registry else None,
                gives_none=gives_none,
            )
        )
    return gradients


def _returns_only_none(reader: Reader, symbol_id: int | None) -> bool:
    function = reader.symbol(symbol_id)
    if function is None or not isinstance(function.location, Location):
        return False
    body = (lines_or_none(reader, function.location) or [])[function.location.line : function.end_line]
    returned = [line.strip().removeprefix("return") for line in body if line.lstrip().startswith("return ")]
    return bool(returned) and all("None" in one and not one.replace("None", "").strip(" ,[]()") for one in returned)


def read_checks(reader: Reader, op: str, entry: int | None = None) -> list[Check]:
    """What the op's own code requires, less the checks of its callers but `entry`. Deeper checks are for SQL."""
    rows = reader.rows(
        """
        SELECT stage, condition, message, only_when, path, line FROM op_checks JOIN checks ON id = check_id
        WHERE op = ?1 AND distance <= 1 AND _template NOT NULL AND error IS NOT 'Fatal' AND error IS NOT 'Internal'
          AND (stage != 'python' OR NOT EXISTS (SELECT 1 FROM _entry_ops WHERE entry = ?2 AND op = ?1
                                                AND NOT instr(',' || via || ',', ',' || symbol_id || ',')))
        ORDER BY instr('python shape kernel gpu xla', stage), distance, path, line
        """,
        op,
        entry,
    )
    return [Check(stage, test, message, reader.location(*place), when) for stage, test, message, when, *place in rows]


def read_lite_op(reader: Reader, name: str) -> LiteOp:
    code, oldest, newest, path, line, registration, prepare, evaluate = reader.row(
        """
        SELECT code, min_version, max_version, path, line, registration_id, prepare_id, eval_id
        FROM lite_ops WHERE name = ?
        """,
        name,
    )
    sources = reader.rows(
        """
        SELECT op, min((SELECT count(*) FROM op_rewrites AS other
                        WHERE other.op = own.op
                          AND (other.path, other.line, other._rule) IS (own.path, own.line, own._rule)))
        FROM op_rewrites AS own WHERE becomes = ? AND rewriter = 'lite' GROUP BY op
        """,
        name,
    )
    return LiteOp(
        name=name,
        code=code,
        min_version=oldest,
        max_version=newest,
        registered=reader.place(path, line),
        registration=reader.symbol(registration),
        prepare=reader.symbol(prepare),
        eval=reader.symbol(evaluate),
        dtypes=reader.column("SELECT dtype FROM lite_types WHERE name = ?", name),
        made_from=[op for op, builtins in sources if builtins == 1],
        part_of=[op for op, builtins in sources if builtins > 1],
    )
