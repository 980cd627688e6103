"""`doc` and `source`: a name's documentation and its code."""

from dataclasses import dataclass, field

from tfindex.errors import TfindexError
from tfindex.query.answers import Location, Op
from tfindex.query.chain import op_behind, related_ops
from tfindex.query.lookup import Lookup, look_up
from tfindex.query.names import Target
from tfindex.query.ops import read_op
from tfindex.query.reader import Reader
from tfindex.query.spelling import device_name, dtype_name
from tfindex.query.support import verdict_on


@dataclass
class Doc(Lookup):
    text: str | None = None
    op: Op | None = None  # With its inputs, outputs and attrs.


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


def doc(reader: Reader, name: str) -> Doc:
    answer = Doc(name)
    if (target := look_up(reader, answer)) is None:
        return answer
    if target.kind == "op":
        answer.op = read_op(reader, target.name)
        texts = reader.row("SELECT summary, description FROM ops WHERE name = ?", target.name)
    else:
        # Many classes describe their parameters in the constructor's docstring.
        texts = reader.column(
            """
            SELECT text FROM docstrings WHERE symbol_id = ?1
            UNION ALL SELECT text FROM api_names JOIN docstrings USING (symbol_id)
            WHERE name = ?2 || '.__init__' AND symbol_id > ?1 AND path = (SELECT path FROM symbols WHERE id = ?1)
            """,
            target.symbol_id,
            target.name,
        )
    answer.text = "\n\n".join(filter(None, texts)) or None
    answer.warnings = reader.warnings()
    return answer


def source(reader: Reader, name: str, device: str | None, dtype: str | None) -> Source:
    device, dtype = device_name(device), dtype_name(dtype)
    answer = Source(name)
    if (target := look_up(reader, answer)) is None:
        return answer
    if device or dtype:
        answer.snippets = _kernel_code(reader, answer, target, device or "CPU", dtype)
    elif target.kind == "op":
        answer.snippets = _op_code(reader, answer, target.name)
    elif target.symbol_id:
        answer.snippets = [_symbol_code(reader, target.symbol_id)]
    elif target.kind == "file" and (location := reader.location(target.name, 1)):
        answer.snippets = [_snippet(target.name, "cpp", location, None)]
    else:
        answer.notes.append(f"{target.name} is compiled, or generated from a .proto file. It has no Python source.")
    answer.found = bool(answer.snippets)
    answer.warnings = reader.warnings()
    return answer


def _op_code(reader: Reader, answer: Source, op: str) -> list[Snippet]:
    path, line, end_line = reader.row("SELECT path, line, _end_line FROM ops WHERE name = ?", op)
    if location := reader.location(path, line):
        return [_snippet(f"op {op}", "cpp", location, end_line or line)]
    answer.notes += [f"The REGISTER_OP of {op} is not in the indexed files.", *reader.missing()]
    return [_symbol_code(reader, i) for i in reader.column("SELECT symbol_id FROM wrappers WHERE op = ?", op)[:1]]


def _kernel_code(reader: Reader, answer: Source, target: Target, device: str, dtype: str | None) -> list[Snippet]:
    if (op := op_behind(reader, target, related_ops(reader, target))) is None:
        answer.notes.append("No single op is known behind this name, so it has no kernel to show.")
        return []
    kernels, support = verdict_on(reader, op, target.entry, device, dtype)
    if not support.supported:
        answer.notes += [f"{support.reason}.", *(f"What would work: {other}." for other in support.alternatives)]
        return []
    wanted = dtype or "float32"
    best = max(
        kernels.accepting(device, dtype),
        key=lambda k: (wanted in k.constraints.get(kernels.attr or "", [wanted]), k.device != "DEFAULT", k.priority),
    )
    if best.method_id is None:
        answer.notes += [f"The code of {best.class_name} is not in the indexed files.", *reader.missing()]
    return [_symbol_code(reader, i) for i in (best.logic_id, best.method_id, best.functor_id) if i]


def _symbol_code(reader: Reader, symbol_id: int) -> Snippet:
    name, language, path, line, end_line, full_path = reader.row(
        """
        SELECT qualified_name, symbols.language, path, line, end_line, full_path
        FROM symbols JOIN files USING (path) WHERE id = ?
        """,
        symbol_id,
    )
    return _snippet(name, language, reader.location(path, line) or Location(path, line, full_path), end_line)


def read_lines(location: Location) -> list[str]:
    try:
        with open(location.full_path, encoding="utf-8-sig", errors="replace", newline="") as file:
            return file.read().replace("\r\n", "\n").removesuffix("\n").split("\n")
    except OSError as error:
        raise TfindexError(
            f"Cannot read {location.full_path}: {error.strerror}. The index is stale; run `tfindex build`."
        ) from None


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
