"""`query`: from whatever a name means, along the chain in both directions."""

from tfindex.query.answers import Answer, OpRun
from tfindex.query.kernels import Kernels
from tfindex.query.names import STALE_KERAS, Target, describe, resolve
from tfindex.query.ops import read_checks, read_gradients, read_op, read_python_names
from tfindex.query.reader import Reader
from tfindex.query.spelling import device_name, dtype_name, plain_name
from tfindex.query.support import verdict_on
from tfindex.store.format import FIRST_CPP_ID

MAX_ALTERNATIVES = 5
MAX_WORKING_SCORE = 5.7  # Past this, or less in a long list, even the first op is incidental to the function.


def query(reader: Reader, name: str, device: str | None, dtype: str | None, everything: bool) -> Answer:
    device, dtype = device_name(device), dtype_name(dtype)
    targets = resolve(reader, name)
    if not targets:
        return not_found(reader, name)
    target, *others = targets
    answer = Answer(name, True, reader.version, notes=[target.note] if target.note else [])
    if target.kind != "op":
        _add_definition(reader, answer, target, everything)
    if op_name := op_behind(reader, target, answer.related_ops):
        if device or dtype:
            kernels, answer.support = verdict_on(reader, op_name, target.entry, device, dtype)
        else:
            kernels = Kernels(reader, read_op(reader, op_name))
        kernels.describe(device, dtype, everything)
        answer.op = op = kernels.op
        op.python = read_python_names(reader, op.name)
        op.gradients = read_gradients(reader, op.name)
        op.checks = read_checks(reader, op.name) if everything else []
        answer.missing = reader.missing()
    elif device or dtype:
        answer.notes.append("No single op is known behind this name, so there are no kernels to check.")
    # With its case right, an op's name means the op and not every `matmul`.
    others = [other for other in others if everything or target.note or not other.note]
    others = list({other.name: other for other in reversed(others)}.values())[::-1]
    answer.alternatives = [describe(reader, other) for other in others[: None if everything else MAX_ALTERNATIVES]]
    if name[:1].isupper() and name.isalnum() and target.kind != "op" and (similar := _similar_ops(reader, name)):
        answer.related_ops["ops with a similar name"] = similar
    answer.warnings = reader.warnings()
    return answer


def not_found(reader: Reader, typed: str) -> Answer:
    from tfindex.query.old_names import is_old_name, where_it_went
    from tfindex.query.suggestions import suggest

    name = plain_name(typed)
    answer = Answer(typed, False, reader.version, where_it_went(reader, name), suggestions=suggest(reader, name))
    answer.found = bool(answer.notes) and is_old_name(reader, name)  # Where it went is the answer.
    answer.missing = [] if name.startswith("tf.") else reader.missing()
    answer.warnings = reader.warnings()
    return answer


def op_behind(reader: Reader, target: Target, related: dict[str, list[str]]) -> str | None:
    """The op that the target is, runs, implements or differentiates."""
    if target.kind == "op":
        return target.name
    for relation in ("gradient of", "implements"):
        if relation in related:
            return related[relation][0] if len(related[relation]) <= 4 else None
    working = reader.column(
        """
        SELECT op FROM _entry_ops WHERE entry = ?1 AND rank = 1
          AND score + 0.05 * (SELECT count(*) FROM _entry_ops WHERE entry = ?1) < ?2
        """,
        target.entry,
        MAX_WORKING_SCORE,
    )
    return next(iter(working), None)


def _add_definition(reader: Reader, answer: Answer, target: Target, everything: bool) -> None:
    # A private name of something public is answered under its public name.
    public = reader.canonical_name(target.entry) if target.kind == "symbol" and target.entry else None
    answer.definition = definition = reader.public_symbol(public) if public else describe(reader, target)
    path = definition.location.path if definition.location else ""
    if path.startswith(STALE_KERAS) and not definition.name.startswith("tf."):
        answer.notes.append("This is in TensorFlow's private, outdated copy of Keras. tf.keras does not have it.")
    elif path.startswith("keras/src/legacy/") and answer.query.lstrip().startswith(("keras.", "from keras")):
        answer.notes.append("Keras 3 keeps this only for tf.keras. Import it from tensorflow.keras.")
    if target.kind == "public" and target.name.startswith("tf.compat.v1.") and not target.note:
        from tfindex.query.old_names import successor_of

        if (successor := successor_of(reader, target.name)) and successor not in definition.aliases:
            answer.notes.append(f"In TensorFlow 2, its successor is {successor}.")
    rows = reader.rows("SELECT op, inferred, via FROM _entry_ops WHERE entry = ? ORDER BY rank", target.entry)
    answer.ops_run = [
        OpRun(op, bool(inferred), _call_path(reader, via) if everything or not rank else [])
        for rank, (op, inferred, via) in enumerate(rows)
    ]
    answer.related_ops = related_ops(reader, target)
    if definition.kind in ("module", "file") and definition.location:
        _add_file_ops(reader, answer, definition.location.path)


def _call_path(reader: Reader, via: str) -> list[str]:
    """Each function with the last part of its module's name, or with its class."""
    steps = (reader.column("SELECT qualified_name FROM symbols WHERE id = ?", int(i))[0] for i in via.split(","))
    return [".".join(step.replace(".<locals>", "").split(".")[-2:]) for step in steps]


def related_ops(reader: Reader, target: Target) -> dict[str, list[str]]:
    related = {"gradient of": reader.column("SELECT DISTINCT op FROM gradients WHERE symbol_id = ?", target.symbol_id)}
    if (target.symbol_id or 0) >= FIRST_CPP_ID:
        related["implements"] = reader.column(
            """
            SELECT op FROM kernels WHERE ?1 IN (class_id, method_id, logic_id, functor_id)
            GROUP BY op ORDER BY op GLOB '_*', max(in_runtime) DESC,
                                 (SELECT count(*) FROM _entry_ops WHERE _entry_ops.op = kernels.op) DESC, op
            """,
            target.symbol_id,
        )
        related["shape function of"] = reader.column(
            "SELECT name FROM ops WHERE shape_function_id = ?", target.symbol_id
        )
    return {relation: ops for relation, ops in related.items() if ops}


def _add_file_ops(reader: Reader, answer: Answer, path: str) -> None:
    wrapped = reader.rows(
        """
        SELECT ops.name, ops.path FROM wrappers JOIN symbols ON symbols.id = symbol_id JOIN ops ON ops.name = op
        WHERE symbols.path = ? ORDER BY ops.name
        """,
        path,
    )
    related = {
        "wraps": [op for op, _ in wrapped],
        "declares": reader.column("SELECT name FROM ops WHERE path = ?", path),
        "has kernels of": reader.column("SELECT DISTINCT op FROM kernels WHERE ? IN (path, method_path)", path),
        "has gradients of": reader.column("SELECT DISTINCT op FROM gradients WHERE path = ?", path),
    }
    answer.related_ops |= {relation: ops for relation, ops in related.items() if ops}
    declaring = (reader.location(file, 1) for file in dict.fromkeys(file for _, file in wrapped))
    answer.related_files = [location for location in declaring if location]
    answer.missing = reader.missing() if wrapped else []


def _similar_ops(reader: Reader, name: str) -> list[str]:
    return reader.column(
        """
        SELECT name FROM ops WHERE in_runtime IS NOT 0 AND length(?1) > 3 AND name NOT GLOB '_*'
          AND (instr(_folded, ?1) OR (length(name) * 2 > length(?1) AND instr(?1, _folded) = 1))
        ORDER BY abs(length(name) - length(?1)) LIMIT 6
        """,
        name.lower(),
    )
