"""The public names behind the modules, classes and functions that Python's own messages name."""

import re

from tfindex.asking.query.names.family import REACHED
from tfindex.asking.query.names.targets import public_suffix, symbols_named
from tfindex.asking.query.porting.name_status import status_of_name
from tfindex.asking.query.reader import Reader

# The modules that stand behind `tf`, `tf.keras` and `keras` in messages.
API_PACKAGES = (
    (
        r"^(?:keras\._tf_keras\.keras|(?:tf_)?keras\.api\._v\d\.keras|tensorflow(?:_core)?\.python\.keras\.api\._v\d\.keras)\b",
        "tf.keras",
    ),
    (r"^K$", "keras.backend"),
    (r"^keras\.api\b|^tf_keras\b", "keras"),
    (r"^keras\.src\.(?=backend$)", "keras."),
    (r"^tensorflow(?:_core)?(?:\._api\.v\d)?\b", "tf"),
)
# The classes of objects that people meet, where the class itself has no public name or base.
STAND_INS = {
    "EagerTensor": "tf.Tensor",
    "SymbolicTensor": "tf.Tensor",
    "Functional": "tf.keras.Model",
    "TensorFlowTrainer": "tf.keras.Model",
}
WRITTEN = re.compile(r"(?<![\w./\\'\"`])(?:tf|keras|tensorflow)(?:\.\w+)+")

MAX_CANDIDATES = 8


def public_spelling(module: str) -> str:
    for package, name in API_PACKAGES:
        module = re.sub(package, name, module)
    return module


def public_class(reader: Reader, name: str) -> str | None:
    """The class of that name or, if that is private, the nearest public one that it stands for."""
    found = [t.name for t in sorted(public_suffix(reader, name)) if not t.other_case and ".raw_ops." not in t.name]
    if found or name in STAND_INS:
        return STAND_INS.get(name) or found[0]
    own = [
        t.symbol_id or 0
        for one in (name, "_" + name)
        for t in sorted(symbols_named(reader, one, "."))
        if not t.other_case
    ]
    for start, to in (("symbol_id", "base_id"), ("base_id", "symbol_id")):
        reached = reader.column(REACHED.format(relation="bases", start=start, to=to), str(own[:1]))
        if public := next(filter(None, map(reader.canonical_name, [*own[:1], *reached])), None):
            return public
    return None


def callees(reader: Reader, written: str) -> list[str]:
    """The public names that a call as it is written, or a function as Python names it, may mean."""
    *owners, last = written.removesuffix(".__init__").split(".")
    if owners and owners[-1][:1].isupper():
        cls = public_class(reader, owners[-1])
        return [f"{cls}.{last}"] if cls and reader.has_name(f"{cls}.{last}") else []
    if owners[:1] and owners[0] in ("tf", "keras") and (public := status_of_name(reader, written).public):
        return [public]
    inner = (reader.canonical_name(t.symbol_id or 0) for t in sorted(symbols_named(reader, last, ".")))
    outer = (t.name for t in sorted(public_suffix(reader, last)) if not t.other_case)
    if last == "__init__":
        return []
    names = [name for name in dict.fromkeys([*outer, *inner]) if name]
    return names[:MAX_CANDIDATES]
