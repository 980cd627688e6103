"""Reads the rules by which TensorFlow replaces ops before it runs them: for oneDNN, and to fuse several into one."""

import re
from collections.abc import Callable, Iterator

from tfindex.making.extract.cpp.definitions import Definitions
from tfindex.making.extract.cpp.facts import CppSymbol, GraphRule
from tfindex.making.extract.cpp.text import Text, string_value
from tfindex.making.extract.facts import decoded

# What each of TensorFlow's tests of a node comes to, on x86. One that is not here is given by its name.
CONDITIONS = {
    "AlwaysRewrite": None,
    "RewriteIfX86": None,
    "MatMulRewrite": None,
    "Conv2DRewrite": None,
    "RewriteConv2D": "padding is not EXPLICIT",
    "NonDepthBatchWisePoolRewrite": "it pools over neither the batch nor the channels",
    "MaxpoolGradRewrite": "its MaxPool is in the same graph",
    "Maxpool3DGradRewrite": "its MaxPool3D is in the same graph",
    "RewriteFusedBatchNormV3": "the input is not 5-D",
    "FusedBatchNormV3Rewrite": "the input is not 5-D",
    "FusedBatchNormV3RewriteWithThreads": "the input is not 5-D",
    "FusedBatchNormExRewrite": "the activation is Relu, and there is no side input",
    "FusedMatMulRewrite": "transpose_a is false",
    "FusedConv2DRewrite": "oneDNN has all of its fused_ops",
    "FusedDepthwiseConv2DRewrite": "oneDNN has all of its fused_ops",
    "LeakyReluRewrite": "alpha is at most 1",
    "ConcatV2Rewrite": "the axis is int32",
    "DequantizeRewrite": "mode is SCALED, with no axis, and the input is not a constant",
    "QuantizeOpRewrite": "mode is MIN_FIRST or SCALED, with no axis, and the input is not a constant",
    "RewriteSparseMatrixMatMul": "nothing is transposed",
    "SparseMatrixMatMulRewrite": "TF_ENABLE_ONEDNN_SPMM is set, and nothing is transposed",
}
EAGER_ROW = re.compile(rb"InsertMKLEagerOps\(\s*\{")
LAYOUT_ROW = re.compile(rb"\brinfo(?:thr)?_\.push_back\(")
LAYOUT_MERGE = re.compile(rb"\bminfo_\.push_back\(")
LAYOUT_NAME = re.compile(r'csinfo_\s*\.(\w+)\s*=\s*"(\w+)"')
LAYOUT_FIELD = re.compile(r"csinfo_\s*\.(\w+)")
LAYOUT_TEST = re.compile(r"\b(?!GetRewrite|kRewrite)(\w*Rewrite\w*)\s*[,}]")
NOT_IF_EXPLICIT = re.compile(
    r'if \(((?:n->type_string\(\) == csinfo_\.\w+[\s|]*)+)\) \{[^{}]*"EXPLICIT"\) return nullptr'
)

FINDING = re.compile(rb"\b(Find\w+)\(")
BUILDING = re.compile(r"TF_RETURN_IF_ERROR\(\s*((?:Add|Fuse|Replace)\w+)\(\s*&ctx,\s*&?(\w+)")
ONEDNN_BLOCK = re.compile(rb"if \((?:IsMKLEnabled|!DisableMKL)\(\)[^{;]*\{")
OP_IN_PATTERN = re.compile(r'"([\w|]+)",\s*"\w+",\s*NodeStatus::k(?:Remove|Replace)')
OP_MADE = re.compile(r"\w*(?:fused|contraction)\w*\.set_op\(([^;]*)\);")
# The helpers of a search that say which ops it looks for. The others ask about devices, dtypes and shapes.
NAMING_HELPER = re.compile(
    r"Find\w+|IsSupportedActivation|IsConvOrMatMul|IsAddWithNoBroadcast|Is\w+NormPattern|IsMatched\w+"
)


def read_graph_rules(text: Text, path: str, symbols: list[CppSymbol]) -> list[GraphRule]:
    read = READERS.get(path.rpartition("/")[2])
    return list(read(text, symbols)) if read else []


def _condition(test: str) -> str | None:
    return CONDITIONS.get(test, f"{test} agrees")


def _eager_rules(text: Text, _: list[CppSymbol]) -> Iterator[GraphRule]:
    for row in EAGER_ROW.finditer(text.code):
        op, *rest = (text.plain(*span) for span in text.split(row.end()))
        if rest and string_value(op):
            yield GraphRule("eager", text.line(row.start()), (string_value(op),), (), _condition(rest[0]))


def _layout_rules(text: Text, _: list[CppSymbol]) -> Iterator[GraphRule]:
    whole = text.plain(0, len(text.data))
    names = dict(LAYOUT_NAME.findall(whole))
    unpadded = {field for tests in NOT_IF_EXPLICIT.findall(whole) for field in LAYOUT_FIELD.findall(tests)}
    placeholders: dict[str, tuple[str, ...]] = {}  # A merge first makes one of these, which a row then replaces.
    for line, written in _calls(text, LAYOUT_ROW):
        field, *others = LAYOUT_FIELD.findall(written) or [""]
        becomes = tuple(names[other] for other in others if other != field and other in names)
        if names.get(field, "").startswith("__"):
            placeholders[field] = becomes[:1]
        elif field in names and (test := LAYOUT_TEST.search(written)):
            conditions = [_condition(test[1]), "padding is not EXPLICIT" if field in unpadded else None]
            yield GraphRule("layout", line, (names[field],), becomes, ", and ".join(filter(None, conditions)) or None)
    for line, written in _calls(text, LAYOUT_MERGE):
        *merged, made = LAYOUT_FIELD.findall(written) or [""]
        if made in placeholders and len(merged) > 1 and set(merged) <= names.keys():
            yield GraphRule("layout", line, tuple(names[one] for one in merged), placeholders[made], None)


def _calls(text: Text, start: re.Pattern[bytes]) -> Iterator[tuple[int, str]]:
    """The line and the arguments of each."""
    for call in start.finditer(text.code):
        yield text.line(call.start()), text.plain(call.end(), text.brackets.after_closing(call.end() - 1) or call.end())


def _fusions(text: Text, symbols: list[CppSymbol]) -> Iterator[GraphRule]:
    """`Remapper::Optimize` is a row of `if (Find...) { Add... }`."""
    definitions = Definitions(text, symbols)
    constants = dict(re.findall(r'(k\w+)\[\] =\s*"(\w+)"', text.plain(0, len(text.data))))
    blocks = [
        (one.start(), text.brackets.after_closing(one.end() - 1) or 0) for one in ONEDNN_BLOCK.finditer(text.code)
    ]
    for loop in definitions.named("Optimize"):
        for call in FINDING.finditer(text.code):
            if not loop.symbol.line < (line := text.line(call.start())) < loop.symbol.end_line:
                continue
            opening = text.code.find(b"{", call.end())
            building = BUILDING.search(text.plain(opening, text.brackets.after_closing(opening) or opening))
            if building is None:
                continue
            builder = _builder(definitions, building[1], building[2], loop.code)
            made = [name for spelt in OP_MADE.findall(builder) for name in re.findall(r"\w+", spelt)]
            yield GraphRule(
                rewriter="remapper",
                line=line,
                ops=_ops_matched_by(definitions, decoded(call[1])),
                becomes=tuple(dict.fromkeys(constants.get(name, name) for name in made)),
                condition=None,
                needs_onednn=any(start < call.start() < end for start, end in blocks),
            )


def _builder(definitions: Definitions, name: str, match: str, loop: str) -> str:
    """The code of the overload that takes this kind of match."""
    overloads = [one.code for one in definitions.named(name)]
    declared = re.search(rf"(\w+)\s+{match};", loop)
    fitting = [code for code in overloads if declared and f"const {declared[1]}&" in code]
    return "\n".join(fitting or overloads)


def _ops_matched_by(definitions: Definitions, finder: str) -> tuple[str, ...]:
    """Returns the op names in a remapper function's patterns and `IsXxx(...)` tests.

    Some, such as `InPreserveSet`, are not ops; the linker drops those.
    """
    code = definitions.with_helpers(f"{finder}(", lambda name: bool(NAMING_HELPER.fullmatch(name)))
    tested = re.findall(r"\bIs([A-Z]\w+)\(", code)
    drawn = [op for choices in OP_IN_PATTERN.findall(code) for op in choices.split("|")]
    return tuple(dict.fromkeys(drawn + tested))


READERS: dict[str, Callable[[Text, list[CppSymbol]], Iterator[GraphRule]]] = {
    "mkl_eager_op_rewrite.cc": _eager_rules,
    "mkl_layout_pass.cc": _layout_rules,
    "remapper.cc": _fusions,
}
