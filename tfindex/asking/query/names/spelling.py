"""Reads a name, a device or a dtype as people write them."""

import re

from tfindex.common import dtypes
from tfindex.common.errors import TfindexError
from tfindex.common.suffixes import CPP_SUFFIXES, PYTHON_SUFFIXES

MAX_NAME_LENGTH = 2000
V1_PREFIX = "tf.compat.v1."
PREFIXES = (
    ("tensorflow.", "tf."),
    ("keras.", "tf.keras."),
    ("k.", "tf.keras.backend."),  # As nearly all code imports it.
    ("tf.compat.v1.compat.", "tf.compat."),
    ("tf.compat.v2.compat.", "tf.compat."),
)
# What people call the objects of a class, where that is not its name in lower case.
VARIABLES = {"ds": "dataset", "sess": "session", "tape": "gradienttape", "ckpt": "checkpoint", "opt": "optimizer"}
VARIABLES |= {"x": "tensor", "t": "tensor", "var": "variable"}
FILE_SUFFIXES = (*PYTHON_SUFFIXES, *CPP_SUFFIXES)
BINARY_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow"}
BINARY_OPERATORS |= {"@": "matmul", "&": "and", "|": "or", "^": "xor", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
BINARY_OPERATORS |= {"==": "eq", "!=": "ne"}
UNARY_OPERATORS = {"-": "neg", "~": "invert"}
# A sign alone, or between spaces, or between operands of one letter: `a/b` with longer ones is a path.
OPERATION = r"(?:[\w.]+ +|[a-zA-Z]|)([-+*/%@&|^<>=!]{1,2})(?: +[\w.]+|[a-zA-Z\d]|)"
DEVICE_ALIASES = {"CUDA": "GPU", "JIT": "XLA", "XLA_CPU": "XLA_CPU_JIT", "XLA_GPU": "XLA_GPU_JIT"}
DEVICES = ("CPU", "GPU", "XLA", "XLA_CPU_JIT", "XLA_GPU_JIT", "DEFAULT", "TPU", "TPU_SYSTEM", "XLA_TPU_JIT")


def sanitize_for_sqlite(text: str) -> str:
    """Undecodable bytes of a command line arrive as surrogates, which SQLite rejects."""
    return text.encode(errors="replace").decode().replace("\0", "")


def operator_method(typed: str) -> str | None:
    """`__add__` for `+` or `a + b`; `__getitem__` for `x[1:3]`."""
    text = typed.strip()
    if len(text) > 80 or text.replace(".", "").isidentifier():  # Spares compiling the patterns.
        return None
    if re.fullmatch(r"[a-z_\d]*\[(?!Op:)[\w\s:,.+\-]*\]", text):
        return "__getitem__"
    if text == "~" or re.fullmatch(r"[-~] ?[a-z]", text):
        return f"__{UNARY_OPERATORS[text[0]]}__"
    found = re.fullmatch(OPERATION, text)
    is_balanced = found and (found.start(1) == 0) == (found.end(1) == len(text))
    name = found and is_balanced and BINARY_OPERATORS.get(found[1], BINARY_OPERATORS.get(found[1].removesuffix("=")))
    return f"__{name}__" if name else None


def is_path(text: str) -> bool:
    bare = text.lower().rstrip(":0123456789") if ":" in text else text.lower()
    return bare.endswith(FILE_SUFFIXES) or ("(" not in bare and ("/" in bare or "\\" in bare))


def plain_name(typed: str) -> str:
    """`tf.matmul` for `y = tensorflow.matmul(a, b)`; `A::Compute` for `::A<float>::Compute(ctx)`."""
    if len(typed) > MAX_NAME_LENGTH:
        raise TfindexError(
            f"That is too long for a name (over {MAX_NAME_LENGTH} characters). For an error, use `explain`."
        )
    text = sanitize_for_sqlite(typed).strip().strip("`'\"@;\ufeff").strip()
    if not text:
        raise TfindexError("Give a name, such as MatMul or tf.matmul.")
    if text.isidentifier() and text.lower() not in ("tensorflow", "keras"):  # Spares compiling the patterns below.
        return text
    if frame := re.search(r'File "([^"]+)", line (\d+)', typed):
        return sanitize_for_sqlite(f"{frame[1]}:{frame[2]}").replace("\\", "/")
    if is_path(text):
        return text.replace("\\", "/")
    if imported := re.fullmatch(r"(?:from\s+(\S+)\s+)?import\s+([\w.]+).*", text):
        text = ".".join(filter(None, imported.groups()))
    text = re.sub(r"^(?:with\s+|[\w\s,.]+=\s*|\[?Op:(?!:))", "", text) or text
    if ".<locals>." in text:  # As Python itself names an inner function.
        return text
    head, operator, sign = text.replace("->", ".", "::operator" not in text).partition("::operator")
    head = re.split("[(\uff08]", head)[0] or head
    while "<" in head and (shorter := re.sub(r"<[^<>]*>", "", head)) != head:
        head = shorter
    name = "".join(head.split()).strip(".:]") + operator + sign
    return with_full_prefix(name) or text


def with_full_prefix(name: str) -> str:
    for prefix, replacement in PREFIXES:
        if (name + ".").lower().startswith(prefix):
            name = (replacement + name[len(prefix) :]).rstrip(".")
    return name


def device_name(typed: str | None) -> str | None:
    """`GPU` for `gpu`, `/GPU:0` or `/job:a/replica:0/task:0/device:GPU:0`."""
    if typed is None:
        return None
    name = re.sub(
        r"^(physical_)?device[:_]|:[\d*]+$", "", typed.strip().rpartition("/")[2], flags=re.IGNORECASE
    ).upper()
    name = DEVICE_ALIASES.get(name, name)
    if name not in DEVICES:
        raise TfindexError(f"{typed!r} is not a device. Use CPU, GPU, XLA or TPU.")
    return name


def dtype_name(typed: str | None) -> str | None:
    if typed is None:
        return None
    name = dtypes.python_name(typed)
    if name not in dtypes.KNOWN:
        raise TfindexError(f"{typed!r} is not a dtype. Use one of: {', '.join(dtypes.KNOWN[:16])}.")
    return name
