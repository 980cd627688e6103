"""Gives a module's uses their new names: by changing an import where that is enough, else each use."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tfindex.asking.check.code.setups import V1
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import FOLLOWED, TensorFlowName, imported
from tfindex.asking.check.edits.editing import Editor
from tfindex.making.extract.facts import line_and_column
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import MODULE
from tfindex.making.extract.python.layout import MODULE_BLOCK, CharSpan, ImportItem, ImportLayout

PACKAGES = {root: package for package, root in FOLLOWED.items()}
# These are attributes that stand for modules. `from ... import` cannot go through them.
NOT_IMPORTABLE = re.compile(
    r"tf\.compat\.v1\.(nn\.rnn_cell|layers|flags|app\.flags)\b|tf\.(losses|metrics|optimizers|initializers)\b"
)
# What is imported where no import of the module leads to a new name, and the names that it may get.
ADDED_IMPORTS = {
    V1: ("tf", "tf1", "tf_v1"),
    "tf": ("tf", "tensorflow", "tf2"),
    "keras": ("keras", "keras_3"),
    "tf_keras": ("tf_keras", "keras_2"),
    "tf_slim": ("tf_slim", "slim_2"),
}
COMMENT = re.compile(r"[ \t]*#.*")
LINE_END = re.compile(r"[ \t]*(#|\n|$)")


class Alias(NamedTuple):
    """A name that an import gives, once the edits are made."""

    written: str
    meant: str
    block: int
    line: int


def new_roots(
    uses: list[ApiUse], targets: dict[ApiUse, str], rebased: Callable[[str], str | None]
) -> dict[str, str | None]:
    """What each name that is imported, or kept in a variable, is to stand for. None for one that has no twin.

    `rebased` gives the name that a module or a class has in the new place, if it has one.
    """
    under: dict[str, set[str]] = defaultdict(set)
    for use in uses:
        if (
            not use.is_import
            and isinstance(use.meant, TensorFlowName)
            and (target := targets.get(use) or rebased(use.name))
        ):
            root = use.name.rpartition(".")[0] if _is_from_a_star(use) else use.root
            rest = use.name.removeprefix(root)
            under[root].add(target.removesuffix(rest) if target.endswith(rest) else "")
    roots: dict[str, str | None] = {}
    for use in uses:
        is_kept = use.is_import or (use.arguments is None and use.name in under)
        if is_kept and isinstance(use.meant, TensorFlowName) and use.name not in roots:
            agreed = next(iter(under[use.name])) if len(under[use.name]) == 1 and "." in use.name else ""
            roots[use.name] = agreed or targets.get(use) or rebased(use.name)
    return roots


def _is_from_a_star(use: ApiUse) -> bool:
    root = use.module.step(use.root_at)
    is_unassigned = root.kind == kinds.NAME and not root.operands and root.text not in use.module.facts.assigned
    return is_unassigned and isinstance(use.meant, TensorFlowName) and use.root.count(".") >= use.meant.imported


class Renaming:
    """`uses` are the module's own. An import that is not among them stays as it is."""

    def __init__(self, editor: Editor, uses: list[ApiUse], roots: dict[str, str | None]) -> None:
        self.editor, self.roots, self.layout = editor, roots, editor.module.layout
        self.uses = sorted((use for use in uses if isinstance(use.meant, TensorFlowName)), key=lambda use: use.start)
        self.ours = [one for one in self.layout.imports if any(imported(item.name) for item in one.items)]
        self.by_line = {line: one for one in self.ours for line in range(one.line, one.last_line + 1)}
        lines = {use.line for use in self.uses if use.is_import}
        self.open = {one.span for one in self.ours if not lines.isdisjoint(range(one.line, one.last_line + 1))}
        self.aliases = list({alias[:3]: alias for alias in reversed(list(self._aliases()))}.values())
        self.first_lines = {cell.first_line for cell in editor.module.script.cells}
        self.written: set[tuple[int, object]] = set()  # Two old imports may become one. A cell keeps its own.
        self.added: dict[str, str] = {}  # The alias of each package that an import is added for.
        self.after: dict[CharSpan, list[str]] = defaultdict(list)  # Statements that are to follow an import.
        self.untranslated = {use.name for use in self.uses if not use.is_import and self._target(use) == use.name}

    def _bound(self, item: ImportItem, is_from: bool) -> tuple[str, str] | None:
        """The alias that an item of an import makes, and the old name that this stands for."""
        if (named := imported(item.name)) is None:
            return None
        if item.alias or is_from:
            return item.alias or item.name.rpartition(".")[2], named.name.removesuffix(".*")
        return item.name.partition(".")[0], named.name.partition(".")[0]

    def _new(self, old: str) -> str | None:
        return self.roots.get(old, old)

    def _target(self, use: ApiUse) -> str:
        kept = self.roots.get(use.name) if use.arguments is None else None
        return kept or self.editor.targets.get(use) or use.name

    def _is_dropped(self, old: str) -> bool:
        """Its uses are then spelt anew, one by one."""
        new = self._new(old)
        return new is None or (new != old and bool(NOT_IMPORTABLE.match(new.rpartition(".")[0])))

    def _aliases(self) -> Iterator[Alias]:
        """Not those that the module gives to something else as well."""
        found = []
        for statement in self.ours:
            for written, old in filter(None, (self._bound(item, bool(statement.module)) for item in statement.items)):
                if written != "*" and not self._is_dropped(old):
                    meant = (self._new(old) or old) if statement.span in self.open else old
                    found.append(Alias(written, meant, statement.block, statement.line))
        meanings = defaultdict(set)
        for alias in found:
            meanings[alias.written].add(alias.meant)
        return (alias for alias in found if len(meanings[alias.written]) == 1)

    def _spelt(self, name: str, line: int, anchor: ImportLayout | None, scope: int) -> str:
        """Under the nearest alias that is there on that line. `anchor` is an import that has surely run by then."""

        def is_usable(alias: Alias) -> bool:
            is_beside = anchor is not None and alias.block == anchor.block and alias.line <= anchor.line
            is_there = is_beside or (alias.block == MODULE_BLOCK and alias.line < line)
            return is_there and not self.editor.module.rebinds_name(alias.written, scope)

        fitting = [alias for alias in self.aliases if _leads_to(name, alias.meant) and is_usable(alias)]
        alias = max(fitting, key=lambda one: len(one.meant)) if fitting else self._add_import(name, line, anchor)
        return alias.written + name.removeprefix(alias.meant)

    def _add_import(self, name: str, line: int, anchor: ImportLayout | None) -> Alias:
        package = next((package for package in ADDED_IMPORTS if _leads_to(name, package)), name.rpartition(".")[0])
        last = _dotted(package).rpartition(".")[2]
        if package not in self.added:
            self.added[package] = self.editor.free_name(*ADDED_IMPORTS.get(package, [last]))
        written = self.added[package]
        statement = next(_statements([(_dotted(package), None if written == last else written)], is_from=False))
        anchor = next((one for one in self.ours if one.block == MODULE_BLOCK and one.line < line), anchor)
        if anchor:
            self.after[anchor.span].append(statement)
            alias = Alias(written, package, anchor.block, anchor.line)
        else:
            start = self.layout.outermost_at(self.editor.end_of_indent(line))
            self.editor.insert(start, statement + self.editor.break_at(start))
            alias = Alias(written, package, MODULE_BLOCK, line - 1)
        self.aliases.append(alias)
        return alias

    def write_after_import(self, start: str, rest: str) -> None:
        """Adds a statement that begins with the dotted name `start`. In `rest`, `{module}` is the module of that name.

        It goes after the first import of TensorFlow in each block, up to the module's own, and the imports next to it.
        """
        first: dict[int, ImportLayout] = {}
        for statement in (one for one in self.ours if one.span in self.open):
            if MODULE_BLOCK not in first:
                first.setdefault(statement.block, statement)
        by_first_line = {statement.line: statement for statement in self.layout.imports}
        for anchor in first.values():
            while (other := by_first_line.get(anchor.last_line + 1)) and self._may_join(anchor, other):
                anchor = other
            name = self._spelt(start, anchor.line, anchor, MODULE)
            text = name + rest.format(module=name.rpartition(".")[0])
            indent = self.editor.line_before(self.editor.end_of_indent(anchor.line))
            self.after[anchor.span].append(text.replace("\n", "\n" + indent))

    def _may_join(self, statement: ImportLayout, following: ImportLayout) -> bool:
        """No other code runs between them, and they stand in one cell."""
        is_beside = following.block == statement.block and following.line not in self.first_lines
        return is_beside and self._is_alone(statement) and self._is_alone(following)

    def _is_alone(self, statement: ImportLayout) -> bool:
        return not self.editor.line_before(statement.span.start).strip() and bool(
            LINE_END.match(self.editor.code, statement.span.end)
        )

    def finish(self) -> None:
        for use in (use for use in self.uses if not (use.is_import or use in self.editor.replaced)):
            self._rename(use)
        for call in self.editor.new_calls:
            line = line_and_column(call.place)[0]
            self.editor.replace(call.span, f"{self._spelt(call.name, line, None, call.scope)}({call.arguments})")
        for statement in self.layout.imports:
            self._rewrite(statement)

    def _rename(self, use: ApiUse) -> None:
        assert isinstance(use.meant, TensorFlowName)
        target = self._target(use)
        root = use.name.rpartition(".")[0] if _is_from_a_star(use) and use.root not in self.roots else use.root
        origin = use.module.step(use.module.origin(use.root_at))
        is_variable = origin.kind != kinds.IMPORT and root.count(".") >= use.meant.imported
        reached = None if self._is_dropped(root) and not is_variable else self._new(root)
        if target == use.name and (reached in (None, root) or use not in self.editor.targets):
            return
        if reached is not None and reached + use.name.removeprefix(root) == target:
            return
        if use.at == use.root_at and is_variable and not _is_from_a_star(use):
            return  # What a variable holds is edited where it is set. If that is not enough, the second check says so.
        if use.module.step(use.at).kind == kinds.CALL:
            span = (call := self.layout.call_at(use.place)) and call.span
        else:
            span = self.layout.name_at(use.place)
        anchor = self.by_line.get(line_and_column(origin.place)[0]) if origin.kind == kinds.IMPORT else None
        if span:
            self.editor.replace(span, self._spelt(target, use.line, anchor, use.at.scope))

    def _is_needed(self, old: str) -> bool:
        """A name that has no twin stays imported, so that the failure stays where it was."""
        return any((name + ".").startswith(old + ".") for name in self.untranslated)

    def _rewrite(self, statement: ImportLayout) -> None:
        is_from, separator = bool(statement.module), self.editor.break_at(statement.span.start)
        pairs = [(item.name, item.alias) for item in statement.items]
        items = (item for item in statement.items if item != self.editor.dropped_imports.get(statement.span))
        new_pairs = [pair for item in items if (pair := self._new_item(item, statement))]
        new_pairs = [pair for pair in new_pairs if pair in pairs or (statement.block, pair) not in self.written]
        self.written.update((statement.block, pair) for pair in new_pairs if not self.first_lines)
        parents = {name.rpartition(".")[0] for name, _ in new_pairs}
        lasts = [[(name.rpartition(".")[2], alias) for name, alias in some] for some in (pairs, new_pairs)]
        following = self.after.get(statement.span, [])
        if new_pairs != pairs and not (statement.module and len(parents) == 1 and lasts[0] == lasts[1]):
            statements = [*_statements(new_pairs, is_from), *following]
            is_alone = separator == "\n" and self._is_alone(statement)
            text = separator.join(statements or ([] if is_alone else ["pass"]))
            self._replace_statement(statement, text, following, separator)
            return
        if new_pairs != pairs and statement.module:
            self.editor.replace(statement.module, parents.pop())
        self._add_after(statement, following, separator)

    def _replace_statement(self, statement: ImportLayout, text: str, following: list[str], separator: str) -> None:
        """Its comments stay with it."""
        own = text.removesuffix(separator + separator.join(following)) if following else text
        is_last_of_a_cell = statement.last_line + 1 in self.first_lines
        is_emptied = not (text or statement.comments or is_last_of_a_cell) and self.editor.code.startswith(
            "\n", statement.span.end
        )
        self.editor.replace(CharSpan(statement.span.start, statement.span.end + is_emptied), own)
        if statement.comments:
            line_end = (self.editor.code + "\n").index("\n", statement.span.end)
            self.editor.insert(line_end, ("  " if own else "") + "  ".join(statement.comments))
        if own != text:
            self._add_after(statement, following, separator)

    def _add_after(self, statement: ImportLayout, following: list[str], separator: str) -> None:
        if following:
            comment = COMMENT.match(self.editor.code, statement.span.end)
            end = comment.end() if comment and separator != "; " else statement.span.end
            self.editor.insert(end, "".join(separator + one for one in following))

    def _new_item(self, item: ImportItem, statement: ImportLayout) -> tuple[str, str | None] | None:
        bound = self._bound(item, bool(statement.module)) if statement.span in self.open else None
        if bound is None:
            return item.name, item.alias
        alias, old = bound
        if self._is_dropped(old):
            return (item.name, item.alias) if self._is_needed(old) else None
        named = imported(item.name)
        is_submodule_gone = named and named.name != old and self._new(named.name) != named.name and alias != "*"
        if (new := self._new(old) or old) == old and not is_submodule_gone:
            return item.name, item.alias
        whole = _dotted(new)
        if alias == "*":
            return whole + ".*", None
        needs_alias = whole.rpartition(".")[2] != alias
        return whole, alias if needs_alias else None


def _leads_to(name: str, module: str) -> bool:
    """TensorFlow hides its private modules, so that only an import gets to them."""
    return (name + ".").startswith(module + ".") and (".python." not in name or ".python" in module)


def _dotted(name: str) -> str:
    root, dot, rest = name.partition(".")
    return PACKAGES[root] + dot + rest


def _statements(items: list[tuple[str, str | None]], is_from: bool) -> Iterator[str]:
    by_module: dict[str, list[str]] = defaultdict(list)
    plain = []
    for name, alias in items:
        module, _, last = name.rpartition(".")
        if module and name != _dotted(V1) and (is_from or imported(name)):
            by_module[module].append(f"{last} as {alias}" if alias else last)
        else:
            plain.append(f"{name} as {alias}" if alias else name)
    if plain:
        yield f"import {', '.join(plain)}"
    yield from (f"from {module} import {', '.join(names)}" for module, names in by_module.items())
