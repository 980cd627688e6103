"""Gives definitions their docstrings: their own, those that they inherit, and those that only exist at run time."""

from collections.abc import Iterator

from tfindex.common.rows import DocstringRow, EntryDocRow
from tfindex.making.extract.facts import summary_of
from tfindex.making.link.python.api import ApiObject
from tfindex.making.link.python.program import PythonProgram, ResolvedObject
from tfindex.making.store.batches import Rows

# Overridden by hundreds of classes, and the base's docstring says nothing about any of them.
BOILERPLATE_METHODS = frozenset({"call", "build", "get_config", "from_config", "compute_output_shape"})
MARK_ALONE = "DEPRECATED FUNCTION"  # How such a decorator begins the docstring of a function that has none.


def docstring_rows(
    program: PythonProgram, ids: list[int], entries: list[ApiObject], at_run_time: dict[str, str]
) -> Iterator[Rows]:
    """`at_run_time` is by public name, and is what `help` shows. What a factory makes has a docstring of its own."""
    written = {i: _written(program, i) for i in ids if program.definitions[i].line}
    shown, of_entries = dict(written), []
    for entry in entries:
        docs = list(dict.fromkeys(at_run_time[one.name] for one in entry.names if one.name in at_run_time))
        is_per_class = entry.names[0].kind in ("method", "property") and len(docs) > 1  # A metaclass has copied it.
        doc = docs[0] if docs and not is_per_class else None
        if doc and entry.id in written:
            shown[entry.id] = doc
        elif doc:
            of_entries.append(EntryDocRow(entry.id, summary_of(doc), doc))
    yield (DocstringRow(i, _summary(doc, written[i]), doc) for i, doc in shown.items() if doc)
    yield of_entries


def _summary(shown: str, written: str | None) -> str:
    """A decorator puts its marks, such as `(deprecated arguments)`, at the end of the first line."""
    own = summary_of(written or "")
    is_only_marked = shown.startswith(own or MARK_ALONE)
    return own if is_only_marked else summary_of(shown)


def _written(program: PythonProgram, symbol_id: int) -> str | None:
    """Keras documents `fit` on a base class and overrides it with no docstring."""
    definition = program.definitions[symbol_id]
    if (
        definition.doc
        or definition.kind not in ("method", "property")
        or definition.name.startswith("_")
        or definition.name in BOILERPLATE_METHODS
    ):
        return None if (definition.doc or "").startswith("DO NOT EDIT") else definition.doc
    bases = program.mro_of(program.parent(symbol_id))[1:]
    overridden = (program.member([base], definition.name) for base in bases)
    return next(
        (doc for m in overridden if isinstance(m, ResolvedObject) and (doc := program.definitions[m.id].doc)), None
    )
