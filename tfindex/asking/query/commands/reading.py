"""`doc` and `source`: a name's documentation and its code."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tfindex.asking.query.answers import Location, Op, Place, RepositoryFile, Since, Symbol
from tfindex.asking.query.commands.lookup import Lookup, look_up
from tfindex.asking.query.lines import read_lines
from tfindex.asking.query.names.family import family_of, overloads_and_declarations
from tfindex.asking.query.names.spelling import device_name, dtype_name
from tfindex.asking.query.names.targets import Target, describe, folder_penalty
from tfindex.asking.query.ops.definitions import read_op
from tfindex.asking.query.ops.kernels import Kernels
from tfindex.asking.query.ops.onednn import SWITCH, onednn_replacement_of, running_kernel
from tfindex.asking.query.ops.op_relations import primary_op, relations_of
from tfindex.asking.query.ops.support import support_of
from tfindex.asking.query.ops.verdicts import verdict_on
from tfindex.asking.query.reader import Reader
from tfindex.asking.query.since import since

MAX_REGISTRATION_LINES = 12
CODE_OF = {
    "lite_op": """
        SELECT value FROM lite_ops, json_each(json_array(coalesce(eval_id, registration_id), prepare_id)) WHERE name = ?
    """,
    "setting": """
        SELECT symbol_id FROM settings JOIN symbols ON id = symbol_id
        WHERE settings.name = ? ORDER BY kind = 'module' LIMIT 1
    """,
}


@dataclass
class Doc(Lookup):
    text: str | None = None
    op: Op | None = None  # With its inputs, outputs and attrs.
    since: Since | None = None


@dataclass
class Snippet:
    title: str
    language: str
    location: Location
    first_line: int  # Before the location if there are decorators.
    code: str


@dataclass
class Source(Lookup):
    snippets: list[Snippet] = field(default_factory=list)
    overrides: list[Symbol] = field(default_factory=list)
    elsewhere: list[Symbol] = field(default_factory=list)  # What is in a file that is not here, with its link.
    place: Place | None = None  # Of the first of all those.


def doc(reader: Reader, name: str) -> Doc:
    answer = Doc(name)
    if (target := look_up(reader, answer)) is None:
        return answer
    if target.kind == "op":
        answer.op = read_op(reader, target.name)
        texts = reader.row("SELECT summary, description FROM ops WHERE name = ?", target.name)
    else:
        # Many classes describe their parameters in the constructor's docstring.
        texts = [reader.docstring(target.symbol_id, target.entry)]
        texts += reader.column(
            """
            SELECT text FROM api_names JOIN docstrings USING (symbol_id)
            WHERE name = ?2 || '.__init__' AND symbol_id > ?1 AND path = (SELECT path FROM symbols WHERE id = ?1)
            """,
            target.symbol_id,
            target.name,
        )
    if answer.is_absent:
        answer.missing = reader.atlas_release_warning(answer) + (
            [] if answer.op else reader.sources_would_add("its comment")
        )
    answer.since = since(reader, target.name) if target.kind == "public" else None
    answer.text = "\n\n".join(filter(None, texts)) or None
    answer.warnings = reader.warnings(answer)
    return answer


def source(reader: Reader, name: str, device: str | None, dtype: str | None) -> Source:
    device, dtype = device_name(device), dtype_name(dtype)
    answer = Source(name)
    if (target := look_up(reader, answer)) is None:
        return answer
    if device or dtype:
        _add_kernel_code(reader, answer, target, device or "CPU", dtype)
    elif target.kind == "op":
        _add_op_code(reader, answer, target)
    elif target.kind in ("lite_op", "setting"):
        _add_code(reader, answer, reader.column(CODE_OF[target.kind], target.name))
        if answer.place is None:
            answer.notes.append(f"The code of {target.name} is not indexed.")
            answer.missing = reader.missing("its code")
    elif answer.definition and answer.is_absent:
        _add_link(answer, answer.definition)
    elif target.symbol_id:
        _add_symbol_code(reader, answer, target, target.symbol_id)
    elif target.kind == "file" and (location := reader.location(target.name, 1)):
        answer.snippets = [_snippet(target.name, "cpp", location, None)]
    else:
        answer.notes.append(f"{target.name} is compiled, or generated from a .proto file. It has no Python source.")
    answer.place = answer.place or next((snippet.location for snippet in answer.snippets), None)
    answer.found = answer.place is not None
    if answer.elsewhere:
        answer.missing = reader.atlas_release_warning(answer) + reader.missing("the C++ code")
    answer.warnings = reader.warnings(answer)
    return answer


def _add_link(answer: Source, symbol: Symbol) -> None:
    answer.elsewhere.append(symbol)
    answer.place = answer.place or symbol.location


def _add_code(reader: Reader, answer: Source, symbol_ids: Sequence[int | None]) -> None:
    for symbol_id in symbol_ids:
        symbol = reader.symbol(symbol_id)
        if symbol and isinstance(symbol.location, RepositoryFile):
            _add_link(answer, symbol)
        elif symbol_id:
            answer.snippets.append(snippet := _symbol_code(reader, symbol_id))
            answer.place = answer.place or snippet.location


def _add_symbol_code(reader: Reader, answer: Source, target: Target, symbol_id: int) -> None:
    behind = reader.column(
        "SELECT symbol_id FROM bindings WHERE binding_id = ?1 AND symbol_id != ?1 LIMIT 1", symbol_id
    )
    answer.snippets = [_symbol_code(reader, one) for one in (symbol_id, *behind)]
    if answer.definition and answer.definition.language == "cpp" and answer.definition.declaration:
        answer.missing = reader.sources_would_add("its body")
    if answer.definition is None or answer.definition.kind not in ("method", "property"):
        return
    family = family_of(reader, symbol_id, answer.definition.kind, overloads_and_declarations(reader, target))
    answer.overrides = family.derived if family else []
    last_line = answer.snippets[0].code.rstrip().rpartition("\n")[2]
    if answer.overrides and (answer.definition.declaration or _only_refuses(reader, symbol_id, last_line)):
        # The one that most other classes take over, or refine, is the one that people's objects have.
        rows = reader.rows(
            """
            SELECT id, path, (SELECT count(*) FROM bases WHERE base_id = parent_id)
                             + (SELECT count(*) FROM _refs WHERE symbol_id = parent_id)
            FROM overrides JOIN symbols ON id = symbol_id WHERE base_id = ? AND NOT declaration
            """,
            symbol_id,
        )
        for chosen, _, _ in sorted(rows, key=lambda row: (folder_penalty(row[1]), -row[2]))[:1]:
            answer.snippets.append(_symbol_code(reader, chosen))
            answer.notes.append(f"This method leaves its work to subclasses. {answer.snippets[-1].title} follows it.")


def _only_refuses(reader: Reader, symbol_id: int, last_line: str) -> bool:
    refuses = reader.row(
        "SELECT 1 FROM checks WHERE symbol_id = ? AND error = 'NotImplementedError' AND condition IS NULL", symbol_id
    )
    return bool(refuses) or last_line.strip() in ("raise NotImplementedError", "pass") or last_line.endswith('"""')


def _registration_code(reader: Reader, target: Target) -> list[Snippet]:
    """The line that was asked for, unless it is part of the op's own REGISTER_OP."""
    at = reader.location(*target.written_at) if target.written_at else None
    if at is None or reader.row("SELECT 1 FROM ops WHERE name = ? AND path = ?", target.name, at.path):
        return []
    following = read_lines(at)[at.line - 1 : at.line + MAX_REGISTRATION_LINES]
    length = next((number for number, text in enumerate(following) if text.rstrip().endswith((";", ")"))), 0)
    language = "python" if at.path.endswith(".py") else "cpp"
    return [_snippet(f"registration for {target.name}", language, at, at.line + length)]


def _add_op_code(reader: Reader, answer: Source, target: Target) -> None:
    """With no REGISTER_OP to show, its Python wrapper."""
    answer.snippets = _registration_code(reader, target)
    op = describe(reader, target)
    if isinstance(op.location, Location):
        answer.snippets.append(_snippet(f"op {op.name}", "cpp", op.location, op.end_line or op.location.line))
        return
    if op.location:
        _add_link(answer, op)
    else:
        answer.notes.append(f"{op.name} is defined {read_op(reader, op.name).unplaced}.")
        answer.missing = reader.missing("its REGISTER_OP")
    _add_code(reader, answer, reader.wrappers(op.name)[:1])


def _add_kernel_code(reader: Reader, answer: Source, target: Target, device: str, dtype: str | None) -> None:
    if (op := primary_op(reader, target, relations_of(reader, target))) is None:
        answer.notes.append("This name is not known to run one single op, so it has no kernel to show.")
        return
    kernels = verdict_on(reader, op, target.entry, device, dtype).kernels or Kernels(reader, op)
    if not (support := support_of(kernels, device, dtype)).supported:
        answer.notes += [f"{support.reason}.", *(f"What would work: {other}." for other in support.alternatives)]
        return
    if (best := running_kernel(kernels, device, dtype)) is None:
        return
    if best not in kernels.all and (twin := onednn_replacement_of(reader, kernels.op.name)):
        runs = f"{'runs' if twin.was_seen else 'likely runs'}{f', if {twin.condition}' if twin.condition else ''}"
        answer.notes.append(
            f"oneDNN is enabled on this machine, so this kernel {runs}. With {SWITCH}=0, TensorFlow's own does."
        )
    _add_code(reader, answer, [best.logic_id, best.method_id, best.functor_id])
    if best.method_id is None:
        answer.notes.append(f"The code of {best.class_name} is not in the indexed files.")
        answer.missing = reader.missing("that code")
        if isinstance(registered := reader.place(best.path, best.line), RepositoryFile):
            _add_link(answer, Symbol(f"registration for {kernels.op.name}", "file", "cpp", registered))


def _symbol_code(reader: Reader, symbol_id: int) -> Snippet:
    name, language, path, line, end_line, full_path = reader.row(
        """
        SELECT qualified_name, symbols.language, path, line, end_line, full_path
        FROM symbols JOIN files USING (path) WHERE id = ?
        """,
        symbol_id,
    )
    return _snippet(name, language, reader.location(path, line) or Location(path, line, full_path), end_line)


def _snippet(title: str, language: str, location: Location, end_line: int | None) -> Snippet:
    lines = read_lines(location)
    first = location.line
    for number in range(min(location.line, len(lines)) - 1, max(location.line - 30, 0), -1):
        above = lines[number - 1].strip()
        if above.startswith(("@", "template")):
            first = number
        elif (
            not above or above.endswith((":", ";", "{", "}", '"""')) or above.startswith(("def ", "return", "//", "#"))
        ):
            break
    return Snippet(title, language, location, first, "\n".join(lines[first - 1 : end_line]))
