"""`refs`, `callers` and `callees`: from a definition to its uses, and from a function to what it calls."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tfindex.asking.query.answers import Location, Place, Symbol
from tfindex.asking.query.commands.call_path import Hop
from tfindex.asking.query.commands.kernel_path import KernelPaths
from tfindex.asking.query.commands.lookup import Lookup, look_up
from tfindex.asking.query.lines import lines_or_none
from tfindex.asking.query.names.family import family_of, overloads_and_declarations
from tfindex.asking.query.names.resolve import resolve
from tfindex.asking.query.names.targets import Target, folder_penalty
from tfindex.asking.query.ops.kernels import Kernel, Kernels
from tfindex.asking.query.ops.onednn import SWITCH, onednn_is_on, onednn_replacement_of, running_kernel
from tfindex.asking.query.ops.op_relations import primary_op
from tfindex.asking.query.other_files import place_in_sources
from tfindex.asking.query.reader import PUBLIC_NAME, Reader
from tfindex.common.format import FILE_SHIFT, LINE_SHIFT, ROLES
from tfindex.common.words import words_in

ROLE_ORDER = ("definition", "kernel", "gradient", "base", "call", "write", "use", "type", "import")
QUOTED_OF_EACH_ROLE, MAX_SIBLINGS = 12, 4
KERNEL_WORDS = ("Compute", "kernel")  # As the end of a chain, they mean the kernel that runs.
CALL = ROLES.index("call")
LINE = f"(place & {(1 << FILE_SHIFT) - 1}) >> {LINE_SHIFT}"
COLUMN = f"place & {(1 << LINE_SHIFT) - 1}"
AMONG = "IN (SELECT value FROM json_each(?1))"


@dataclass
class Use:
    location: Location
    column: int | None
    role: str  # As in SQL's `refs`; for an op also `definition`, `kernel` and `gradient`.
    owner: str | None  # The function, class or module in which it stands.
    certain: bool
    text: str | None = None  # Its line. Given for the first of each role, and for all with `all=True`.


@dataclass
class OpFile:
    role: str  # As in SQL's `op_files`; or `definition` or `kernel`, for a file that is absent.
    name: str | None
    location: Place


@dataclass
class Refs(Lookup):
    uses: list[Use] = field(default_factory=list)
    overrides: list[Symbol] = field(default_factory=list)
    subclasses: list[Symbol] = field(default_factory=list)
    unresolved: int = 0  # Uses of the name that could not be tied to any definition. Some may mean this one.
    files: list[OpFile] = field(default_factory=list)  # For an op.


@dataclass
class Caller:
    name: str
    location: Location | None  # Of the call.
    certain: bool = True
    through: str | None = None  # The binding by which this Python function reaches the C++ one.


@dataclass
class OpUser:
    name: str
    rank: int  # Of the op among those that this name may run.
    inferred: bool
    location: Location | None


@dataclass
class Callers(Lookup):
    callers: list[Caller] = field(default_factory=list)
    runners: list[OpUser] = field(default_factory=list)  # For an op: public names that may run it.
    unresolved: int = 0


@dataclass
class Callee:
    symbol: Symbol
    lines: list[int]  # Of the calls.
    certain: bool


@dataclass
class Callees(Lookup):
    callees: list[Callee] = field(default_factory=list)
    overrides: list[Symbol] = field(default_factory=list)  # A call of this method may run any of them.
    to: Symbol | None = None
    chain: list[Hop] = field(default_factory=list)  # The shortest that leads to `to`, both ends included.


def _meant(reader: Reader, target: Target) -> list[int]:
    if target.kind == "op":
        return reader.wrappers(target.name)
    return overloads_and_declarations(reader, target)


def _unresolved(reader: Reader, target: Target) -> int:
    found = reader.column(
        "SELECT uses FROM symbols JOIN _unresolved USING (name, language) WHERE id = ?", target.symbol_id
    )
    return sum(found)


def refs(reader: Reader, name: str, everything: bool) -> Refs:
    answer = Refs(name)
    if (target := look_up(reader, answer)) is None or answer.definition is None:
        return answer
    ids = _meant(reader, target)
    rows = reader.rows(
        f"""
        SELECT files.path, {LINE}, {COLUMN}, role, {PUBLIC_NAME}, certain
        FROM _refs JOIN files ON _id = place >> {FILE_SHIFT} LEFT JOIN symbols ON symbols.id = owner_id
        WHERE symbol_id {AMONG} ORDER BY place
        """,
        str(ids),
    )
    rows = [(path, line, column, ROLES[role], *rest) for path, line, column, role, *rest in rows]
    for path, line, column, role, owner, certain in rows + _registrations(reader, target):
        if location := reader.location(path, line):
            answer.uses.append(Use(location=location, column=column, role=role, owner=owner, certain=bool(certain)))
        elif line is None:
            answer.files.append(OpFile(role, owner, reader.in_repository(path)))
    penalties = {path: folder_penalty(path) + ("/gen_" in path) for path in {use.location.path for use in answer.uses}}
    answer.uses.sort(key=lambda use: (ROLE_ORDER.index(use.role), not use.certain, penalties[use.location.path]))
    quote(reader, answer.uses, everything)
    if target.symbol_id and (family := family_of(reader, target.symbol_id, answer.definition.kind, ids)):
        is_method = answer.definition.kind in ("method", "property")
        answer.overrides, answer.subclasses = (family.derived, []) if is_method else ([], family.derived)
    answer.unresolved = _unresolved(reader, target)
    if target.kind == "op":
        _add_op_files(reader, answer, target.name)
    answer.found = bool(answer.uses or answer.overrides or answer.subclasses or answer.files)
    if answer.definition.kind == "namespace":
        answer.notes.append(
            f"The uses of a namespace are not indexed. Try `tfindex grep {name.rpartition('::')[2]}::`."
        )
    elif not answer.found:
        answer.notes.append(f"No use of {target.name} is known in the indexed files.")
    if target.pinned and (siblings := _siblings(reader, target)):
        answer.notes.append(f"A likely use of one of its overloads may mean it: {', '.join(siblings)}")
    if answer.definition.language == "cpp":
        adds = "lines, tests and BUILD" if target.kind == "op" else "the uses in .cc files"
        answer.missing = reader.atlas_release_warning(answer) + reader.sources_would_add(adds)
    answer.warnings = reader.warnings(answer)
    return answer


def _siblings(reader: Reader, target: Target) -> list[str]:
    """The places of the other overloads."""
    others = [
        one for one in overloads_and_declarations(reader, target._replace(pinned=False)) if one != target.symbol_id
    ]
    return [str(one.location) for one in reader.symbols(others) if not one.declaration][:MAX_SIBLINGS]


def _add_op_files(reader: Reader, answer: Refs, op: str) -> None:
    for role, name, path, line in reader.rows("SELECT role, name, path, line FROM op_files WHERE op = ?", op):
        answer.files.append(OpFile(role, name, place_in_sources(reader, path, line)))
    words = set(words_in(op))  # A test that is named after the op comes before those that only use it.
    answer.files.sort(key=lambda file: ("/compiler/" in file.location.path, "/mlir_generated/" in file.location.path))
    answer.files.sort(key=lambda file: (file.role, not any(word in file.location.path for word in words)))


def count_uses(reader: Reader, name: str) -> int:
    ids = [symbol_id for target in resolve(reader, name)[:1] for symbol_id in _meant(reader, target)]
    return int(reader.row(f"SELECT count(*) FROM _refs WHERE symbol_id {AMONG}", str(ids))[0])


def _registrations(reader: Reader, target: Target) -> list[tuple[str, int, None, str, str | None, bool]]:
    if target.kind == "setting":
        query = f"""
            SELECT settings.path, settings.line, NULL, 'use', {PUBLIC_NAME}, 1
            FROM settings JOIN symbols ON id = symbol_id WHERE settings.name = ?
        """
        return reader.rows(query, target.name)
    return reader.rows(
        """
        SELECT path, line, NULL, 'definition', NULL, 1 FROM ops WHERE name = ?1 AND path NOT NULL
        UNION ALL SELECT path, line, NULL, 'kernel', min(CASE WHEN device GLOB 'XLA*' THEN 'XLA' ELSE device END), 1
                  FROM kernels WHERE op = ?1 AND path NOT NULL GROUP BY 1, 2
        UNION ALL SELECT path, line, NULL, 'gradient', function, 1 FROM gradients WHERE op = ?1
        """,
        target.name if target.kind == "op" else None,
    )


def quote(reader: Reader, uses: Sequence[Use], everything: bool) -> None:
    counts, files = dict.fromkeys(ROLE_ORDER, 0), dict[str, list[str] | None]()
    for use in uses:
        counts[use.role] += 1
        if everything or counts[use.role] <= QUOTED_OF_EACH_ROLE:
            if use.location.path not in files:
                files[use.location.path] = lines_or_none(reader, use.location)
            lines = files[use.location.path]
            use.text = lines[use.location.line - 1].strip() if lines and use.location.line <= len(lines) else None


def callers(reader: Reader, name: str) -> Callers:
    answer = Callers(name)
    if (target := look_up(reader, answer)) is None:
        return answer
    if target.kind == "op":
        runners = reader.rows(
            """
            SELECT name, CASE WHEN works THEN 1 ELSE max(rank, 2) END AS shown_rank, inferred, path, line
            FROM _entry_ops JOIN api_names ON _entry = entry AND canonical WHERE op = ?
            ORDER BY shown_rank > 1, fit, name
            """,
            target.name,
        )
        answer.runners = [OpUser(n, rank, bool(guess), reader.location(*place)) for n, rank, guess, *place in runners]
    ids = _meant(reader, target)
    answer.callers = _callers_of(reader, ids, None)
    bindings = reader.rows(
        f"""
        SELECT id, qualified_name FROM symbols WHERE kind = 'binding' AND id IN (
            SELECT caller_id FROM calls WHERE callee_id {AMONG}
            UNION SELECT binding_id FROM bindings WHERE symbol_id {AMONG})
          AND id NOT {AMONG}
        """,
        str(ids),
    )
    answer.callers += [caller for binding, through in bindings for caller in _callers_of(reader, [binding], through)]
    answer.unresolved = _unresolved(reader, target)
    answer.found = bool(answer.callers or answer.runners)
    if not answer.found:
        answer.notes.append(f"No call of {target.name} is known.")
    if target.kind != "op" and answer.definition and answer.definition.language == "cpp":
        answer.missing = reader.sources_would_add("the calls in .cc files")
    bases = reader.symbols(reader.column(f"SELECT DISTINCT base_id FROM overrides WHERE symbol_id {AMONG}", str(ids)))
    for base in dict.fromkeys(base.name for base in bases):
        answer.notes.append(f"It overrides {base}, so a call of that may run it too.")
    answer.warnings = reader.warnings(answer)
    return answer


def _callers_of(reader: Reader, ids: list[int], through: str | None) -> list[Caller]:
    rows = reader.rows(
        f"""
        SELECT {PUBLIC_NAME}, path, found.line, min(found.certain) FROM (
            SELECT caller_id, line, 1 AS certain FROM calls WHERE callee_id {AMONG}
            UNION SELECT owner_id, {LINE}, certain FROM _refs WHERE symbol_id {AMONG} AND role = {CALL}
        ) AS found JOIN symbols ON id = caller_id GROUP BY caller_id, found.line ORDER BY 4 DESC, path, found.line
        """,
        str(ids),
    )
    rows.sort(key=lambda row: (not row[3], folder_penalty(row[1])))
    return [Caller(caller, reader.location(path, line), bool(certain), through) for caller, path, line, certain in rows]


def _methods_of(reader: Reader, op: str) -> list[int]:
    """For an op with no Python wrapper, such as oneDNN's."""
    return reader.column("SELECT DISTINCT method_id FROM kernels WHERE op = ? AND method_id NOT NULL", op)


def _is_inactive_onednn_variant(reader: Reader, op: str, running: Kernel | None, meant: list[int]) -> bool:
    """Whether that code is the op's kernel for float32 only under the other setting of oneDNN."""
    twin = onednn_replacement_of(reader, op)
    if twin is None or running is None or not twin.was_seen:
        return False
    both = [*Kernels(reader, op).accepting("CPU", "float32"), *twin.taking(["float32"])]
    reached = [one for one in both if {one.method_id, one.logic_id, one.functor_id}.intersection(meant)]
    return bool(reached) and running not in reached


def _add_chain(reader: Reader, answer: Callees, start: Target, to: str) -> None:
    op = primary_op(reader, start, {})
    running = running_kernel(Kernels(reader, op), "CPU", None) if op else None
    method = reader.symbol(running.method_id) if running else None
    paths = KernelPaths(reader, start, _meant(reader, start))
    if to in KERNEL_WORDS or (method and method.name.endswith(f"::{to}")):
        _add_chain_to_kernel(reader, answer, paths, start.name, has_one_op=op is not None)
    elif end := _look_up_end(reader, answer, to):
        ends = _meant(reader, end) or _methods_of(reader, end.name)
        if op and method and _is_inactive_onednn_variant(reader, op, running, ends):
            state, setting = ("on", 0) if onednn_is_on(reader) else ("off", 1)
            answer.notes.append(
                f"oneDNN is {state} here, so float32 on the CPU runs {method.name}, at {method.location}. "
                f"With {SWITCH}={setting} it runs this one."
            )
        answer.chain = paths.chain_to(ends)
        if not answer.chain and paths.ways and not paths.ways_that_allow(ends):
            answer.notes.append(f"{start.name} runs {_usual_ops(paths)}. {end.name} is part of other ops' kernels.")
        elif not answer.chain:
            limit = "Calls on objects of unknown type, in macros and through stored callbacks are not followed"
            answer.notes.append(f"No chain of calls from {start.name} to {end.name} is known. {limit}.")
            answer.missing = reader.sources_would_add("the calls in .cc files")
    answer.found, answer.warnings = bool(answer.chain), reader.warnings(answer)


def _add_chain_to_kernel(reader: Reader, answer: Callees, paths: KernelPaths, name: str, *, has_one_op: bool) -> None:
    answer.chain = paths.chain_to_kernel()
    if not answer.chain:
        answer.notes.append(f"{name} is not known to run an op that has a CPU kernel. Name a function to end at.")
        return
    if not has_one_op:
        answer.notes.append(
            f"{name} does not run one single op. It may run {_usual_ops(paths)}; this is the way to the first."
        )
    answer.to = answer.chain[-1].symbol
    answer.missing = reader.atlas_release_warning(answer) + reader.sources_would_add(
        "the calls between wrapper and kernel"
    )


def _usual_ops(paths: KernelPaths) -> str:
    usual = [way for way in paths.ways if way.is_usual] or paths.ways[:1]
    return ", ".join(way.op for way in usual[:MAX_SIBLINGS])


def _look_up_end(reader: Reader, answer: Callees, to: str) -> Target | None:
    other = Lookup(to)
    end = look_up(reader, other)
    answer.notes, answer.suggestions, answer.to = answer.notes + other.notes, other.suggestions, other.definition
    if end is None:
        answer.notes.append(f"{'The index' if other.missing else 'This TensorFlow'} has nothing named {to}.")
        answer.missing = other.missing
    return end


def callees(reader: Reader, name: str, to: str | None = None) -> Callees:
    reader.require("refs", "`callees`")
    answer = Callees(name)
    if (target := look_up(reader, answer)) is None:
        return answer
    if to is not None:
        _add_chain(reader, answer, target, to)
        return answer
    # With all that is written inside it: a class's methods, a function's inner functions.
    # `+role` keeps SQLite from building an index on the roles of all references for each answer.
    rows = reader.rows(
        f"""
        WITH own AS (SELECT id, path, line, end_line, _id << {FILE_SHIFT} AS start
                     FROM symbols JOIN files USING (path) WHERE id = ?1)
        SELECT callee_id, calls.line, 1 FROM own JOIN symbols USING (path) JOIN calls ON caller_id = symbols.id
        WHERE symbols.line BETWEEN own.line AND own.end_line AND calls.line BETWEEN own.line AND own.end_line
        UNION SELECT symbol_id, {LINE}, certain FROM own
              JOIN _refs ON place BETWEEN start + (line << {LINE_SHIFT}) AND start + (end_line + 1 << {LINE_SHIFT})
        WHERE +role = {CALL} AND (NOT certain OR (SELECT kind FROM symbols WHERE id = symbol_id) = 'macro')
        ORDER BY 2
        """,
        target.symbol_id or next(iter(_meant(reader, target)), None),
    )
    lines: dict[tuple[int, int], list[int]] = {}
    doubted = {(callee, line) for callee, line, certain in rows if not certain}
    for callee, line, certain in rows:
        if not (certain and (callee, line) in doubted):
            lines.setdefault((callee, certain), []).append(line)
    symbols = reader.symbols([callee for callee, _ in lines])
    answer.callees = [
        Callee(symbol, at, bool(key[1])) for symbol, (key, at) in zip(symbols, lines.items(), strict=True)
    ]
    if target.symbol_id and answer.definition and answer.definition.kind == "method":
        family = family_of(reader, target.symbol_id, "method", overloads_and_declarations(reader, target))
        answer.overrides = family.derived if family else []
    answer.found = bool(answer.callees or answer.overrides)
    if not answer.found and answer.is_absent:
        answer.notes.append(f"The code of {target.name} is not here, so its calls are not known.")
    elif not answer.found:
        answer.notes.append(f"{target.name} calls nothing that is indexed.")
    if answer.definition and answer.definition.language == "cpp" and target.kind != "op":
        answer.missing = reader.sources_would_add("the calls in .cc files")
    if not target.pinned and (siblings := _siblings(reader, target)):
        answer.notes.append(f"This is one of several of that name. For another, give its place: {', '.join(siblings)}")
    answer.warnings = reader.warnings(answer)
    return answer
