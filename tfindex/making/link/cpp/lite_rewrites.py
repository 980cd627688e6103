"""Follows the Lite converter's patterns from each op to the builtin ops at which they end."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfindex.common.converter import LEGALIZING_FILES
from tfindex.common.rows import OpRewriteRow
from tfindex.making.extract.cpp.facts import LitePattern

# What passes of their own make of ops that have no pattern. Most leave nothing behind.
BY_A_PASS = {
    **dict.fromkeys(("While", "StatelessWhile"), ("TFL_While",)),
    **dict.fromkeys(("If", "StatelessIf"), ("TFL_If",)),
    "OnesLike": ("TFL_BroadcastTo",),
    **dict.fromkeys(("Identity", "EnsureShape", "NoOp", "Assert", "Placeholder", "Const", "VariableV2"), ()),
    **dict.fromkeys(("PartitionedCall", "StatefulPartitionedCall", "EmptyTensorList", "TensorListFromTensor"), ()),
    **dict.fromkeys((f"TensorList{name}" for name in ("Reserve", "Stack", "GetItem", "SetItem", "Length")), ()),
}
OPS_REMOVED_BY_CONVERTER = frozenset({"TF_Const", "TF_Identity", "TFL_NoValue"})
# Beside other builtins, these only arrange the data, and most are folded into constants.
ARRANGING = frozenset({"TRANSPOSE", "RESHAPE", "CAST", "SHAPE"})


class _ConverterRule(NamedTuple):
    path: str  # Empty for what a pass does.
    pattern: LitePattern


def lite_rewrite_rows(
    patterns: dict[str, list[LitePattern]], ops: set[str], builtins: list[str]
) -> Iterator[OpRewriteRow]:
    converter = _Converter(patterns, builtins)
    for op in sorted(ops):
        # MLIR's name for ReadVariableOp has one `Op` less, and NoOp keeps its own.
        for path, pattern in converter.rules_of(f"TF_{op}") or converter.rules_of(f"TF_{op.removesuffix('Op')}"):
            made: Sequence[str | None] = converter.builtins_of(pattern, frozenset())
            for builtin in made or [None]:
                yield OpRewriteRow(op, builtin, "lite", pattern.condition, path or None, pattern.line or None)
            for later_path, later in converter.simplifications(pattern):
                for builtin in converter.builtins_of(later, frozenset()):
                    yield OpRewriteRow(op, builtin, "lite", later.condition, later_path, later.line)


class _Converter:
    def __init__(self, patterns: dict[str, list[LitePattern]], builtins: list[str]) -> None:
        self.builtins = {folded(name): name for name in builtins}
        self.rules: dict[str, list[_ConverterRule]] = defaultdict(list)
        for path, found in sorted(patterns.items()):
            for pattern in found:
                if pattern.matched not in pattern.makes:  # Else it only prepares the op for another rule.
                    self.rules[pattern.matched].append(_ConverterRule(path, pattern))
        for op, makes in BY_A_PASS.items() if self.rules else ():
            self.rules[f"TF_{op}"] = [_ConverterRule("", LitePattern(f"TF_{op}", makes, None, line=0))]

    def rules_of(self, op: str) -> list[_ConverterRule]:
        """An op is lowered to others only if nothing converts it as it is."""
        rules = [rule for rule in self.rules.get(op, []) if not rule.pattern.under]
        direct = [rule for rule in rules if rule.path.endswith(LEGALIZING_FILES)]
        return sorted(direct or rules, key=lambda rule: not rule.path.endswith(".td"))

    def builtins_of(self, pattern: LitePattern, above: frozenset[str]) -> list[str]:
        found: list[str] = []
        for made in pattern.makes:
            if made in OPS_REMOVED_BY_CONVERTER or made in above:
                continue
            name = made.partition("_")[2]
            if made.startswith("TFL_"):
                found.append(self.builtins.get(folded(name), name))
            elif rules := self.rules_of(made):
                found += self.builtins_of(rules[0].pattern, above | {pattern.matched})
            else:
                found.append(f"Flex{name}")
        return list(dict.fromkeys([name for name in found if name not in ARRANGING] or found))

    def simplifications(self, pattern: LitePattern) -> list[_ConverterRule]:
        """The rules that make one builtin of just what this pattern makes.

        So SQUEEZE becomes RESHAPE where the shape is known, and FULLY_CONNECTED with a TRANSPOSE becomes BATCH_MATMUL.
        """
        made = {op for op in pattern.makes if op.startswith("TFL_")} - OPS_REMOVED_BY_CONVERTER
        later = (rule for op in sorted(made) for rule in self.rules.get(op, []))
        return [
            rule for rule in later if {rule.pattern.matched, *rule.pattern.under} == made and _is_usual(rule.pattern)
        ]


def _is_usual(later: LitePattern) -> bool:
    """Whether the rule makes one op and applies to any input values.

    A condition with `(` or "is a constant" is taken to test for special values, such as an exponent of 2.
    """
    is_for_any_values = "(" not in (later.condition or "") and "is a constant" not in (later.condition or "")
    return len(later.makes) == 1 and later.condition is not None and is_for_any_values


def folded(name: str) -> str:
    return name.replace("_", "").lower()
