"""Reads what the Lite converter makes of each op: its patterns in TableGen, and those that are written in C++."""

import re
from collections.abc import Iterator

from tfindex.common.converter import CONVERTER_FILES
from tfindex.making.extract.cpp.definitions import Definitions
from tfindex.making.extract.cpp.facts import CppSymbol, LitePattern, TableGen
from tfindex.making.extract.cpp.lite_types import dtypes_in, read_lite_types
from tfindex.making.extract.cpp.text import Text
from tfindex.making.extract.facts import decoded

PATTERN = re.compile(rb"\b(def|class)\s+([\w#\[\]]+)\s*(?:<[^>]*>\s*)?:\s*(\w*Pat(?:tern)?)\s*<")
PAIR = re.compile(rb"\[\s*(TF_\w+)Op,\s*(TFL_\w+)Op\s*\]")  # In the list of a `foreach`.
DIALECT_OP = re.compile(r"\b(TFL?_\w+)Op\b")
CONSTRAINED = re.compile(r"(\w+)(?:<\[([^\]]*)\]>)?(?:<[^$]*>)?:\$(\w+)")
CONSTANT_INPUT = re.compile(r"\((?:Arith_ConstantOp|TF_ConstOp|ConstantLikeMatcher)[^$]*\$(\w+)")
# What the converter's constraints ask of `{}`. One that is not here is given by its name.
CONDITIONS = {
    "IsDataFormatNHWC": "the format is NHWC",
    "IsDataFormatNCHW": "the format is NCHW",
    "IsIntList1XY1": "{} is 1 for the batch and the channels",
    "IsIntList11XY": "{} is 1 for the batch and the channels",
    "IsAllOnes": "{} is all ones",
    "IsSameOrValid": "{} is SAME or VALID",
    "F32Tensor": "the dtype is float32",
    "TF_FloatTensor": "the dtype is a float",
    "TF_IntTensor": "the dtype is an integer",
    "ConstBoolAttrTrue": "{} is true",
    "ConstBoolAttrFalse": "{} is false",
    "NotConstantLike": "{} is not a constant",
    "NotFromFoldableChain": "{} is not a constant",
    "NonScalarType": "{} is not a scalar",
    "ReductionDimensionIsLastDim": "it works on the last axis",
    "HasSupportedElementType": "Lite's variables take its dtype",
    "IsSupportedElementType": "Lite's variables take its dtype",
    "RealTensor": "the dtype is real",
    "ComplexTensor": "the dtype is complex",
    "OpHasSameStaticShapes": "all shapes are known and the same",
    "OpHasNotSameStaticShapes": "the shapes differ or are unknown",
    "AnyStaticShapeTensor": "the shape is known",
    "HasValidRankedTensor": "the shape is known",
}
RULES_NOTHING_OUT = re.compile(
    r"\w*Attr|\w+Op|Any(Ranked)?Tensor|TF_Number\w*Tensor|TensorOf|CopyAttrs|AreLastTwoDims\w+|IsNoneType|IsResultRankEqualTo"
)
NATIVE_CALL = re.compile(r"def (\w+)\s*:\s*NativeCodeCall<([^;]*);")

MATCHED_IN_CPP = re.compile(r"(?:Convert|Lower)(?:TF)?([A-Z]\w+?)(?:Op)?|(\w+)Pat")
MATCHED_BY_BASE = re.compile(r"(?:OpRewritePattern<|RewritePattern\(\s*)(?:TF::)?(\w+)Op\b")
MADE_IN_CPP = re.compile(r"(?:create|CreateTfOp|replaceOpWithNewOp)<([\w:]+)Op>|([\w:]+)Op::create\(")


def read_tablegen(data: bytes) -> TableGen:
    return TableGen(_patterns(Text(data)), read_lite_types(data))


def _patterns(text: Text) -> list[LitePattern]:
    helpers = {name: _made_in_cpp(code, "TF") for name, code in NATIVE_CALL.findall(text.plain(0, len(text.data)))}
    patterns = [
        LitePattern(decoded(pair[1]), (decoded(pair[2]),), None, text.line(pair.start()))
        for pair in PAIR.finditer(text.code)
    ]
    templates: dict[bytes, list[str]] = {}  # The ops that each class of patterns makes.
    for head in PATTERN.finditer(text.code):
        source, *rest = (text.plain(*span) for span in text.split(head.end()))
        result = rest[0] if rest else ""
        made = [*DIALECT_OP.findall(result), *templates.get(head[3], ())]
        made += [op for name in re.findall(r"\w+", result) for op in helpers.get(name, ())]
        matched = [op for op in DIALECT_OP.findall(source) if op != "TF_Const"]
        if head[1] == b"class":
            templates[head[2]] = made
        elif rest and matched and source.lstrip("( \n").startswith(matched[0]):
            root, *under = matched
            constants = [] if under else [f"{name} is a constant" for name in CONSTANT_INPUT.findall(source)]
            condition = ", and ".join(dict.fromkeys(constants + _conditions(source, " ".join(rest[1:])))) or None
            line = text.line(head.start())
            patterns.append(LitePattern(root, tuple(dict.fromkeys(made)), condition, line, tuple(under)))
    return patterns


def _conditions(source: str, constraints: str) -> list[str]:
    parts = []
    named = CONSTRAINED.findall(source)
    named += re.findall(r"[\[,]\s*\((\w+)(?:<\[([^\]]*)\]>)?[^$()]*\$(\w+)", constraints)
    for test, listed, name in named:
        if dtypes := dtypes_in(listed):
            parts.append(f"the dtype is {' or '.join(dtypes)}")
        elif not RULES_NOTHING_OUT.fullmatch(test):
            parts.append(CONDITIONS.get(test, f"{test}({{}})").format(name))
    return parts


def read_cpp_patterns(text: Text, path: str, symbols: list[CppSymbol]) -> Iterator[LitePattern]:
    """Yields the Lite converter's rewrite patterns that are written in C++. Their conditions are not extracted."""
    if not path.endswith(CONVERTER_FILES):
        return
    definitions, dialect = Definitions(text, symbols), "TFL" if "/lite/" in path else "TF"
    bases = {base.partition("<")[0] for symbol in symbols for base in symbol.bases}
    for symbol, code in definitions.all:
        is_apart = symbol.name == "matchAndRewrite" and bool(symbol.home)  # It is written outside its class.
        if not is_apart and (symbol.kind not in ("class", "struct") or symbol.name in bases):
            continue
        matched = _matched(symbol.scope.rpartition("::")[2] if is_apart else symbol.name, code)
        if matched and (makes := _made_in_cpp(definitions.with_helpers(code, lambda _: True), dialect)):
            yield LitePattern(f"TF_{matched}", makes, None, symbol.line)


def _matched(name: str, code: str) -> str | None:
    if name.startswith(("Quantize", "Reorder", "Apply")):  # These tidy the graph, and convert nothing.
        return None
    if by_base := MATCHED_BY_BASE.search(code):
        return by_base[1]
    by_name = MATCHED_IN_CPP.fullmatch(name)
    return by_name and (by_name[1] or by_name[2])


def _made_in_cpp(code: str, dialect: str) -> tuple[str, ...]:
    """`dialect` is that of a name with no namespace."""
    names = [f"{dialect}::{by_builder or by_class}".split("::") for by_builder, by_class in MADE_IN_CPP.findall(code)]
    return tuple(dict.fromkeys(f"{space}_{op}" for *_, space, op in names if space in ("TF", "TFL")))
