"""`query`: from whatever a name means, along the chain in both directions."""

import json
from typing import NamedTuple

from tfindex.asking.query.answers import Answer, Op, OpRun, RepositoryFile, Symbol
from tfindex.asking.query.names.family import family_of, overloads_and_declarations
from tfindex.asking.query.names.resolve import resolve
from tfindex.asking.query.names.spelling import device_name, dtype_name
from tfindex.asking.query.names.targets import Target, describe
from tfindex.asking.query.ops.definitions import read_checks, read_gradients, read_lite_op, read_op, read_python_names
from tfindex.asking.query.ops.groups import describe_kernels
from tfindex.asking.query.ops.kernels import Kernels
from tfindex.asking.query.ops.op_relations import file_relations, other_forms, primary_op, relations_of
from tfindex.asking.query.ops.rewrites import conversions_of, fusions_of, origins_of
from tfindex.asking.query.ops.traits import determinism_of
from tfindex.asking.query.porting.strings import CHOSEN_BY_COMPILE
from tfindex.asking.query.reader import Reader
from tfindex.common.format import FIRST_CPP_ID, STALE_KERAS
from tfindex.common.kernels import CARRIERS

MAX_ALTERNATIVES, MAX_BELOW_AN_OP = 5, 3  # An op's kernels leave less of the screen.
SIMILAR = "ops_with_a_similar_name"


class _EntryOp(NamedTuple):
    op: str
    inferred: int
    via: str
    usual: int
    observed: int


def query(reader: Reader, name: str, device: str | None, dtype: str | None, everything: bool) -> Answer:
    device, dtype = device_name(device), dtype_name(dtype)
    if name.strip("\"' ") in CHOSEN_BY_COMPILE:
        from tfindex.asking.query.commands.missing import as_string_of_compile

        if string := as_string_of_compile(reader, name):
            return string
    targets = resolve(reader, name)
    if not targets or targets[0].kind == "symbol" or targets[0].other_case:
        from tfindex.asking.query.commands.missing import as_argument, is_only_outdated, not_found

        if not targets or is_only_outdated(reader, targets[0], name):
            return as_argument(reader, name, []) or not_found(reader, name)
        if (
            targets[0].minor
            and targets[0].kind == "symbol"
            and (argument := as_argument(reader, name, targets[:MAX_BELOW_AN_OP]))
        ):
            return argument
    target, *others = targets
    answer = Answer(name, True, reader.version, notes=[target.note] if target.note else [])
    answer.notes += _rival_note(target, others, name)
    if target.kind != "op":
        _add_definition(reader, answer, target)
    op = primary_op(reader, target, answer.relations)
    kernels = Kernels(reader, op) if op and not (device or dtype) else None
    if answer.lite_op and dtype and not device:
        from tfindex.asking.query.ops.support import lite_support

        answer.support = lite_support(answer.lite_op, dtype)
    elif device or dtype:
        from tfindex.asking.query.ops.verdicts import verdict_on

        kernels, answer.support = verdict_on(reader, op, target.entry, device, dtype)
    if kernels:
        _add_op(reader, answer, kernels, target.entry, everything)
        describe_kernels(kernels, device, dtype, everything)
        kernels.op.determinism = [
            one for one in determinism_of(reader, kernels.op.name) if device in (None, one.device)
        ]
    if target.entry and not (answer.definition and answer.definition.kind == "module"):
        _add_ops_run(reader, answer, target.entry, everything)
    if answer.op:
        answer.forms = [_with_gradients(reader, form) for form in other_forms(reader, target.entry, answer.op.name)]
        answer.differentiable = _differentiable(answer, answer.op)
    _add_alternatives(reader, answer, target, others, everything)
    may_be_op = name[:1].isupper() and name.isalnum() and (target.kind == "public" or (target.minor and not op))
    if may_be_op and (similar := _similar_ops(reader, name)):
        answer.relations[SIMILAR] = similar
    answer.missing = reader.atlas_release_warning(answer) + answer.missing
    answer.warnings = reader.warnings(answer)
    return answer


def _rival_note(target: Target, others: list[Target], typed: str) -> list[str]:
    """Where the likeliest meaning of a bare word is not the one that is spelt just so."""
    if target.kind != "public" or not typed.isidentifier():
        return []
    for other in others:
        if not other.other_case and (other.kind == "op" or (target.other_case and other.kind == "public")):
            name = f"tf.raw_ops.{other.name}" if other.kind == "op" else other.name
            return [f"It could also be {name}."]
    return []


def _add_op(reader: Reader, answer: Answer, kernels: Kernels, entry: int | None, everything: bool) -> None:
    answer.op = op = kernels.op
    op.python = read_python_names(reader, op.name)
    op.gradients = read_gradients(reader, op.name)
    op.checks = read_checks(reader, op.name, entry) if everything else []
    op.fusions, op.made_from = fusions_of(reader, op.name), origins_of(reader, op.name)
    op.lite = conversions_of(reader, op.name)
    answer.missing = reader.missing("C++ code and line numbers")
    if reader.meta.get("onednn") == "unknown":
        answer.missing.append("The build could not try which kernels oneDNN replaces. Run `tfindex build --force`.")


def _differentiable(answer: Answer, op: Op) -> bool | None:
    """An op's gradient is the function's only if the function runs nothing else."""
    usual = sum(run.usual for run in answer.ops_run)
    if answer.forms or usual != 1:
        return None
    flows = any(one.language == "python" and one.function and not one.gives_none for one in op.gradients)
    has_other_ops = answer.other_ops or len(answer.ops_run) > usual
    return flows or (None if has_other_ops else False)


def _with_gradients(reader: Reader, name: str) -> Op:
    op = read_op(reader, name)
    op.gradients = read_gradients(reader, name)
    return op


def _add_definition(reader: Reader, answer: Answer, target: Target) -> None:
    # A private name of something public is answered under its public name.
    best = [one.name for one in reader.symbols([target.entry])] if target.kind == "symbol" and target.entry else []
    is_public = best and best[0].startswith("tf") and reader.has_name(best[0])
    answer.definition = definition = reader.public_symbol(best[0]) if is_public else describe(reader, target)
    path = definition.location.path if definition.location else ""
    _add_successor(reader, answer, target, definition, path)
    if definition.name.startswith("tf."):
        from tfindex.asking.query.docstrings import first_example
        from tfindex.asking.query.since import releases_with, since

        answer.since = since(reader, definition.name)
        answer.example = first_example(reader.docstring(target.symbol_id, target.entry) or "")
        if target.renamed_from and (where := releases_with(target.renamed_from)):
            answer.notes[0] += " " + where.replace("It", target.renamed_from, 1)
    answer.relations = relations_of(reader, target)
    if target.kind == "lite_op":
        answer.lite_op = read_lite_op(reader, target.name)
    elif target.kind == "setting":
        _add_readers(reader, answer, target.name)
    elif definition.kind in ("module", "file") and path:
        _add_file_ops(reader, answer, path)
    elif target.symbol_id:
        _add_relatives(reader, answer, target, target.symbol_id, definition)
    is_only_declared = definition.language == "cpp" and definition.declaration
    if answer.lite_op or is_only_declared or isinstance(definition.location, RepositoryFile):
        answer.missing = reader.missing("its code")


def _add_successor(reader: Reader, answer: Answer, target: Target, definition: Symbol, path: str) -> None:
    if path.startswith(STALE_KERAS) and not definition.name.startswith("tf."):
        answer.notes.append("This is in TensorFlow's private, outdated copy of Keras. tf.keras does not have it.")
    elif path.startswith("keras/src/legacy/") and answer.query.lstrip().startswith(("keras.", "from keras")):
        answer.notes.append("Keras 3 has this only under tf.keras. Import it from tensorflow.keras, not from keras.")
    is_old = target.kind == "public" and target.name.startswith("tf.compat.v1.")
    if not (is_old or target.renamed_from or definition.unusable):
        return
    from tfindex.asking.query.names.renames import successor_of
    from tfindex.asking.query.porting.advice import advice_for
    from tfindex.asking.query.porting.facts import fact_for

    old = target.renamed_from or target.name
    has_fact = definition.unusable or (is_old and fact_for(reader, old.replace("tf.compat.v1.", "tf.")))
    if has_fact and (advice := advice_for(reader, old)):
        answer.notes.append(f"For new code: {advice.for_new_code}")
        answer.successor = None if advice.replacement == target.name else advice.replacement
    if answer.successor is None:
        answer.successor = successor_of(reader, target.name) if is_old or definition.unusable else target.name
        if answer.successor and not (target.note or has_fact) and answer.successor not in definition.aliases:
            answer.notes.append(f"In TensorFlow 2, its replacement is {answer.successor}.")


def _add_relatives(reader: Reader, answer: Answer, target: Target, symbol_id: int, definition: Symbol) -> None:
    is_compiled = symbol_id >= FIRST_CPP_ID or definition.declaration
    kin = overloads_and_declarations(reader, target) if is_compiled else [symbol_id]
    answer.family = family_of(reader, symbol_id, definition.kind, kin)
    if not is_compiled:
        return
    from tfindex.asking.query.ops.work import bound_cpp_function

    rows = reader.rows(
        """
        SELECT id, definition_id, path, line FROM symbols
        WHERE name = ? AND (definition_id = ? OR id IN (SELECT value FROM json_each(?)))
        """,
        reader.row("SELECT name FROM symbols WHERE id = ?", symbol_id)[0],
        symbol_id,
        str(kin),
    )
    declared = (reader.location(path, line) for _, defined, path, line in rows if defined == symbol_id)
    answer.declarations = [location for location in declared if location]
    answer.overloads = reader.symbols([other for other, defined, _, _ in rows if not defined and other != symbol_id])
    answer.runs = bound_cpp_function(reader, symbol_id)
    answer.bound_as = reader.symbols(
        reader.column("SELECT DISTINCT binding_id FROM bindings WHERE symbol_id = ?1 AND binding_id != ?1", symbol_id)
    )
    if definition.language == "python" and definition.location:
        module = definition.location.path.rpartition(".")[0].replace("/", ".")
        answer.notes.append(f"This is compiled C++, in the extension module {module}. Only its stub is indexed.")
        answer.missing = reader.missing("the code behind it")


def _add_readers(reader: Reader, answer: Answer, setting: str) -> None:
    rows = reader.rows("SELECT symbol_id, path, line FROM settings WHERE name = ? ORDER BY path, line", setting)
    answer.read_in = reader.symbols([symbol_id for symbol_id, _, _ in rows])
    for symbol, (_, path, line) in zip(answer.read_in, rows, strict=True):
        symbol.location = reader.location(path, line)
    answer.missing = reader.missing("other places that read it")


def _add_ops_run(reader: Reader, answer: Answer, entry: int, everything: bool) -> None:
    found = reader.rows(
        "SELECT op, inferred, via, usual, observed FROM _entry_ops WHERE entry = ? ORDER BY rank", entry
    )
    rows = list(map(_EntryOp._make, found))
    shown = [row for row in rows if everything or row.usual]
    if not (everything or answer.op) and all(row.op in CARRIERS and not row.observed for row in shown):
        shown = []  # How something shapes its input says nothing of its work.
    answer.other_ops = len(rows) - len(shown)
    answer.ops_run = [
        OpRun(
            op=row.op,
            inferred=bool(row.inferred),
            via=_call_path(reader, row.via) if everything or not rank else [],
            usual=bool(row.usual),
            observed=bool(row.observed),
        )
        for rank, row in enumerate(shown)
    ]
    if observed := [row for row in rows if row.observed]:
        answer.observed_on = reader.meta.get("_observed_on")
    own = answer.definition
    if own and own.language == "python" and answer.op is None:
        from tfindex.asking.query.ops.work import work_of

        working = [(row.op, row.via) for row in shown or observed]
        answer.work = work_of(reader, entry, own.name, working, everything, is_observed=bool(observed))


def _call_path(reader: Reader, via: str) -> list[str]:
    """Each function with the last part of its module's name, or with its class."""
    steps = (reader.column("SELECT qualified_name FROM symbols WHERE id = ?", int(i))[0] for i in via.split(","))
    return [_with_owner(step.replace(".<locals>", "").split(".")) for step in steps]


def _with_owner(parts: list[str]) -> str:
    """Keras has a module `numpy` among its ops and another in each backend."""
    short = ".".join(parts[-2:])
    is_in_ops_or_backend = parts[0] == "keras" and len(parts) > 2 and parts[2] in ("ops", "backend")
    return f"{parts[2]}.{short}" if is_in_ops_or_backend and parts[-2].islower() else short


def _add_alternatives(reader: Reader, answer: Answer, target: Target, others: list[Target], everything: bool) -> None:
    # With its case right, an op's name means the op and not every `matmul`, nor every field of that name.
    is_clear = not everything and not target.other_case
    others = [o for o in others if not (is_clear and (o.other_case or o.minor) and target.kind != "symbol")]
    if not everything and target.kind != "symbol":  # Other back ends and copies of Keras, Lite, inner modules.
        others = [other for other in others if not (other.remote or (other.minor and other.kind == "symbol"))]
    distinct = list(
        {
            other.name: other for other in reversed(others) if other.name != target.name or other.kind != target.kind
        }.values()
    )[::-1]
    most = None if everything else MAX_BELOW_AN_OP if answer.op else MAX_ALTERNATIVES
    answer.alternatives = [describe(reader, other) for other in distinct[:most]]


def _add_file_ops(reader: Reader, answer: Answer, path: str) -> None:
    answer.relations |= file_relations(reader, path)
    if wrapped := answer.relations.get("wraps"):
        files = reader.column(
            "SELECT DISTINCT path FROM ops WHERE name IN (SELECT value FROM json_each(?))", json.dumps(wrapped)
        )
        answer.related_files = [location for file in files if (location := file and reader.file_place(file))]
        answer.missing = reader.missing("their code")


def _similar_ops(reader: Reader, name: str) -> list[str]:
    return reader.column(
        """
        SELECT name FROM ops WHERE in_runtime IS NOT 0 AND length(?1) > 3 AND name NOT GLOB '_*'
          AND (instr(_folded, ?1) OR (length(name) * 2 > length(?1) AND instr(?1, _folded) = 1))
        ORDER BY abs(length(name) - length(?1)) LIMIT 6
        """,
        name.lower(),
    )
