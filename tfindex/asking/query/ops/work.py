"""Where a composite's work is done: a short tree of the calls that matter, which ends in ops and bindings."""

from dataclasses import dataclass, field

from tfindex.asking.query.answers import Symbol, Work
from tfindex.asking.query.reader import Reader

MAX_CALLS, MAX_OPS = 8, 14
STEP_METHODS = ("train_step", "test_step", "predict_step")
LEADING = 3  # The best ranked ops are shown wherever they stand.


@dataclass
class _Call:
    symbol_id: int
    ops: list[str] = field(default_factory=list)
    is_stop: bool = False  # It is worth showing though no op stands directly under it.
    inner: dict[int, "_Call"] = field(default_factory=dict)

    def at(self, path: list[int]) -> "_Call":
        call = self
        for symbol_id in path:
            call = call.inner.setdefault(symbol_id, _Call(symbol_id))
        return call

    def shown(self, depth: int) -> list[tuple[int, "_Call"]]:
        """A function that only passes the work on is left out."""
        matters = bool(self.ops) or self.is_stop
        inner = [pair for call in self.inner.values() for pair in call.shown(depth + matters)]
        return [(depth, self), *inner] if matters else inner


def work_of(
    reader: Reader, entry: int, asked: str, ops: list[tuple[str, str]], everything: bool, *, is_observed: bool
) -> list[Work]:
    """`ops` come with the calls that lead to each, the most telling op first."""
    root, paths = _Call(0), _Paths(reader)
    stops = reader.rows("SELECT symbol_id, via FROM _entry_calls WHERE entry = ? ORDER BY score", entry)
    starts = {_ids(via)[0] for _, via in ops}
    stops = [(stop, via) for stop, via in stops if stop not in starts]  # Else it would stand in the tree twice.
    if not everything:  # The ops that stand under one of those calls say most.
        under = {op for op, via in ops if any(stop in _ids(via) for stop, _ in stops)}
        under = set() if is_observed else under
        if any(_name_of(reader, stop) in STEP_METHODS for stop, _ in stops):
            ops = []  # The model decides what a step runs. The loop's own few ops say nothing.
        if under:
            ops = [(op, via) for rank, (op, via) in enumerate(ops) if op in under or rank < LEADING]
        ops = ops[:MAX_OPS]
    for symbol_id, via in stops:
        path = _ids(via)
        root.at(path[:1]).is_stop = root.at([*path, symbol_id]).is_stop = True
    for op, via in ops:
        path = paths.own_part(_ids(via))
        root.at(path[:1]).is_stop = True
        while not everything and len(path) > 1 and not root.at(path).ops and len(root.shown(0)) >= MAX_CALLS:
            path.pop()
        root.at(path).ops.append(op)
    shown = root.shown(0)
    symbols = reader.symbols([call.symbol_id for _, call in shown])
    return [
        Work(
            _own_name(reader, call.symbol_id, asked, symbol) or _short_name(reader, symbol),
            symbol.location,
            depth,
            call.ops,
            compiled=bound_cpp_function(reader, call.symbol_id),
        )
        for (depth, call), symbol in zip(shown, symbols, strict=True)
    ]


def _name_of(reader: Reader, symbol_id: int) -> str:
    return str(reader.column("SELECT name FROM symbols WHERE id = ?", symbol_id)[0])


def _ids(via: str) -> list[int]:
    return [int(symbol_id) for symbol_id in via.split(",")]


class _Paths:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self._known: dict[int, tuple[str, bool]] = {}

    def own_part(self, path: list[int]) -> list[int]:
        """Up to the first call that is just one op, or that leaves Keras for TensorFlow."""
        package = self._facts(path[0])[0]
        for position, function in enumerate(path[1:], 1):
            theirs, is_thin = self._facts(function)
            if is_thin or theirs != package:
                return path[:position]
        return path

    def _facts(self, function: int) -> tuple[str, bool]:
        if function not in self._known:
            path, is_thin = self.reader.row(
                "SELECT path, (SELECT works FROM _entry_ops WHERE entry = id AND rank = 1) AND kind != 'method' "
                "FROM symbols WHERE id = ?",
                function,
            )
            self._known[function] = path.partition("/")[0], bool(is_thin)
        return self._known[function]


def _own_name(reader: Reader, symbol_id: int, asked: str, symbol: Symbol) -> str | None:
    """Its name under what was asked about. Its canonical one may be that of a sibling class, which inherits it too."""
    last = symbol.name.rpartition(".")[2]
    names = asked, f"{asked}.{last}", f"{asked.rpartition('.')[0]}.{last}"
    query = "SELECT name FROM api_names WHERE name IN (?, ?, ?) AND symbol_id = ?"
    return next(iter(reader.column(query, *names, symbol_id)), None)


def _short_name(reader: Reader, symbol: Symbol) -> str:
    """The shortest end of its name, of two parts or more, that means nothing else."""
    whole = symbol.qualified_name or symbol.name
    parts = whole.split(".")
    if symbol.name.startswith("tf."):
        return symbol.name
    rivals = reader.column(
        "SELECT qualified_name FROM symbols WHERE name = ?1 AND qualified_name != ?2", parts[-1], whole
    )
    rivals += reader.column("SELECT name FROM api_names WHERE _tail = ? AND name != ?", parts[-1].lower(), symbol.name)
    shortest = 3 if "<locals>" in parts[-2:] else 2
    ends = (".".join(parts[-length:]) for length in range(shortest, len(parts)))
    ends = (
        end for end in ends if not end.startswith(("tensorflow.", "keras.", "<"))
    )  # Those would read as whole names.
    return next((end for end in ends if not any(rival.endswith("." + end) for rival in rivals)), whole)


def bound_cpp_function(reader: Reader, symbol_id: int | None) -> Symbol | None:
    found = reader.column("SELECT symbol_id FROM bindings WHERE binding_id = ?1 AND symbol_id != ?1", symbol_id)
    return reader.symbol(found[0]) if found else None
