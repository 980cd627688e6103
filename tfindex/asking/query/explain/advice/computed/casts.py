"""Values of another dtype than is needed."""

import re

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.in_history import PASS_BY_KEYWORD
from tfindex.asking.query.explain.advice.computed.table import PatternRegistry
from tfindex.common import dtypes

# Ops whose operands must share a dtype. Any other asks for the dtype by itself, as for a size.
OF_ONE_DTYPE = re.compile(
    r"Add(V2|N)?|Sub|Mul(NoNan)?|(Real|Floor)?Div(NoNan)?|FloorMod|Pow|SquaredDifference|M(ax|in)imum|(Not)?Equal"
    r"|(Less|Greater)(Equal)?|\w*MatMul\w*|Einsum|\w*Conv[23]D|BiasAdd|Pack|ConcatV2|Select(V2)?"
)
KINDS = ("bool", "int", "float", "complex")  # Each can hold the values of those before it.
REASONS = PatternRegistry()


@REASONS.on(
    r"cannotcompute(?P<op>[\w<>]+)asinput#(?P<place>\d)\(zero-based\)wasexpectedtobean?(?P<wanted>\w+)tensorbutisan?(?P<given>\w+?)tensor"
)
@REASONS.on(
    r"Input'(?P<name>\w+)'of'\w+'Ophastype(?P<given>\w+?)thatdoesnotmatch(?:expected)?type(?:of)?(?P<wanted>[a-z]+\d+|bool|string)"
)
@REASONS.on(
    r"musthavethesamedtype,gottf\.(?P<wanted>\w+)!=tf\.(?P<given>[a-z]+\d*)",
    r"havetypes\[(?P<wanted>\w+),(?:\w+,)*?(?!(?P=wanted)\b)(?P<given>\w+)",
)
@REASONS.on(
    r"[cC]onversionrequested(?:dtype|totype)'?(?P<wanted>\w+?)'?for.{0,30}?(?:dtype|type)'?(?P<given>[a-z]+\d+)"
)
def _mixed_dtypes(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    wanted, given, parts = dtypes.python_name(found["wanted"]), dtypes.python_name(found["given"]), found.groupdict()
    if not {wanted, given} <= set(dtypes.KNOWN) - {"resource", "variant"}:  # Those two cannot be cast.
        return None
    which = parts.get("name") or ("first", "second", "third", "last")[min(int(parts.get("place") or 1), 3)]
    problem = (
        f"The {which} operand is {given}, but another operand is {wanted}. TensorFlow does not convert dtypes "
        "automatically."
    )
    if (wanted, given) == ("string", "float32") and re.search(r"args_0|ReadFile|filename", case.error.context):
        cure = (
            "If the list of files is empty, check the folder and the pattern: an empty list becomes float32. "
            "Otherwise, check that you pass the file names there, not the labels or the images."
        )
        return ErrorAdvice("file-list-empty", "The op needs a file name there, but got float32.", cure)
    if parts.get("name") == "split_dim":
        cure = "Write tf.split(value, parts, axis). Before TensorFlow 1.0, the axis came first."
        return ErrorAdvice("split-old-order", "tf.split got the tensor as its axis argument.", cure)
    is_asked_by_the_op = "op" in parts and (parts["place"] == "0" or not OF_ONE_DTYPE.fullmatch(parts["op"]))
    if is_asked_by_the_op or "expectedtype" in found[0]:
        if "string" in (wanted, given):
            return None
        problem = f"The op needs {wanted} there, but got {given}. TensorFlow does not convert dtypes automatically."
        cure = f"If you passed the right value, cast it: tf.cast(value, tf.{wanted}). {PASS_BY_KEYWORD}"
        return ErrorAdvice("op-takes-other-dtype", problem, cure)
    is_a_conversion = "onversionrequested" in found[0]  # That message does not say what asked for the dtype.
    if "string" in (wanted, given):
        cure = (
            "If the text is data, convert it to numbers first, with tf.strings.to_number or "
            "keras.layers.StringLookup. If the text is a file name or an option, check that the arguments are in the "
            "right order."
        )
        return None if is_a_conversion and wanted == "string" else ErrorAdvice("text-for-numbers", problem, cure)
    source, target = sorted((given, wanted), key=_preference)
    cure = f"Cast the {source} operand: tf.cast(value, tf.{target})."
    if source.endswith("float16"):
        cure += f" With mixed precision, layers return {source}."
    if wider := _holding_both(source, target):
        cure = f"Cast both operands to a wider dtype: tf.cast(value, tf.{wider})."
    if source == "int32" and "+=" in case.code:
        cure += " If you are adding values to a total, start the total at 0.0 instead of 0."
    if "Equal" in "".join(case.error.op_names[:1]) and "int" in source and "float" in target:
        cure += " To compare labels with probabilities, first apply argmax to the probabilities, or round them."
    if not is_a_conversion:
        doubt = f"The error came from the code of {case.origin.library}." if case.origin.library else None
        return ErrorAdvice("dtypes-mixed", problem, cure, doubt=doubt)
    cure = f"Cast it: tf.cast(value, tf.{wanted})."
    if target != wanted:
        cure += f" If {wanted} is needed only to match another operand, cast that operand to {given} instead."
    return ErrorAdvice("dtype-requested", f"A tensor is {given}, but {wanted} is needed.", cure)


def _holding_both(source: str, target: str) -> str | None:
    """None if a cast to the target keeps the values."""
    if "int" in source and target.endswith("float16"):
        return "float32"
    is_signed = source.startswith("int") and target.startswith("uint")
    is_as_wide = source == f"u{target}"
    return "int64" if is_signed or is_as_wide else None


def _preference(dtype: str) -> tuple[int, bool, int]:
    """The wider one keeps all values. But layers work in float32, and float64 is only NumPy's default."""
    kind = next((place for place, name in enumerate(KINDS) if name in dtype), 0)
    return kind, dtype == "float32", int(re.sub(r"\D", "", dtype) or 0)


@REASONS.on(r"Cannotsettensor:Got(?:value|tensor)oftype(\w+?)butexpectedtype([A-Z]+\d*)")
def _lite_dtype(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    given, wanted = found[1].lower(), found[2].lower()
    if not {given, wanted} <= set(dtypes.KNOWN) - {"string"}:
        return None
    cure = f"Cast it: x.astype(np.{wanted})."
    if "int8" in wanted and "float" in given:
        cure = (
            'Look at "quantization" in the input details. If it is not (0, 0), its values are scale and zero: pass '
            f"{_quantized(wanted)}. Otherwise, pass x.astype(np.{wanted})."
        )
    elif (given, wanted) == ("uint8", "int8"):
        cure = (
            'Scale the pixels as you did for training. Read scale and zero from the input\'s "quantization". Then pass '
        )
        cure += f"{_quantized(wanted)}."
    elif given == "uint8" and "float" in wanted:
        cure += " Scale the pixels in the same way as for training."
    return ErrorAdvice("lite-input-dtype", f"The array is {given}, but the model needs {wanted}.", cure)


def _quantized(dtype: str) -> str:
    """Without the clipping, a value outside the range would wrap around."""
    limits = "0, 255" if dtype == "uint8" else "-128, 127"
    return f"np.clip(np.round(x / scale + zero), {limits}).astype(np.{dtype})"
