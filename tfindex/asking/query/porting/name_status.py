"""Whether a dotted name works in the indexed TensorFlow, as `getattr` or `import` would find."""

import os
import re
from glob import glob
from typing import NamedTuple

from tfindex.asking.query.lines import lines_or_none
from tfindex.asking.query.names.classes import has_member, is_fully_known, lineage_of
from tfindex.asking.query.names.spelling import V1_PREFIX
from tfindex.asking.query.porting.advice import PortingAdvice, advice_for
from tfindex.asking.query.porting.facts import fact_for, member_fact, parent_module_fact
from tfindex.asking.query.reader import Reader
from tfindex.asking.query.since import releases_with
from tfindex.common.porting.facts import under_tf

MADE_AS_SUBCLASS = ("tf.keras.Model", "tf.keras.models.Model")  # What these give is a Functional or a Sequential.


class NameStatus(NamedTuple):
    kind: str  # works, unknown, or what `check` reports: missing, unusable, deprecated.
    name: str  # As far as it is in question. What follows is an attribute of that.
    public: str | None = None  # Its name in `api_names`, or that of its replacement.
    fault: str = ""
    advice: PortingAdvice | None = None

    @property
    def message(self) -> str:
        return f"{self.fault} {self.advice.text}" if self.advice else self.fault


def status_of_name(reader: Reader, name: str, imported: int = 0) -> NameStatus:
    """`name` starts with `tf` or `keras`. Its first `imported` parts stand in an import statement."""
    parts = name.split(".")
    if not reader.has_name("tf") or (parts[0] == "keras" and not _other(reader, "keras")):
        return NameStatus("unknown", name)  # No wheel, or a Keras before 3, whose modules are all open to all.
    public = "tf" if parts[0] == "tf" else "tf.keras"
    kind: str | None = "module"
    for length in range(2, len(parts) + 1):
        here = ".".join(parts[:length])
        if kind not in ("module", "class"):
            return _status_under_lazy_loader(reader, name)
        if kind == "class":
            return status_of_member(reader, public, parts[length - 1], is_called=False, shown=here)
        is_listed, other = here.startswith("tf.") and reader.has_name(here), _other(reader, here)
        if listed := here if is_listed else other and other[0]:
            public = listed
            kind = reader.kind_of(public)
        elif other or parts[length - 1].startswith("_") or here == "keras.src":
            return _status_under_lazy_loader(reader, name) if other else NameStatus("unknown", name)
        elif length <= imported and (private := _private(reader, parts, length)):
            return private
        else:
            return _missing(reader, name, here)
    return _listed(reader, name, public)


def _other(reader: Reader, name: str) -> tuple[str | None] | None:
    found: tuple[str | None] | None = reader.row("SELECT public FROM _other_names WHERE name = ?", name)
    return found


def _listed(reader: Reader, name: str, public: str) -> NameStatus:
    unusable, deprecated, notice = reader.row(
        "SELECT unusable, deprecated, deprecation FROM api_names WHERE name = ?", public
    )
    if unusable:
        return _with_advice(
            reader, "unusable", name, f"{name} is there, but using it raises {unusable.partition(':')[0]}."
        )
    if deprecated:
        return NameStatus("deprecated", name, public, f"{name} is deprecated. {notice or ''}".strip())
    return NameStatus("works", name, public)


def _status_under_lazy_loader(reader: Reader, name: str) -> NameStatus:
    """Under a lazy loader, the layers of TensorFlow 1 raise unless Keras 2 stands behind it."""
    old = name.replace(V1_PREFIX, "tf.")
    is_lazy = old.startswith(("tf.layers.", "tf.nn.rnn_cell.")) and (
        fact_for(reader, old) or parent_module_fact(reader, old)
    )
    return (
        _with_advice(reader, "unusable", name, f"{name} is not available with Keras 3.")
        if is_lazy
        else NameStatus("unknown", name)
    )


def _missing(reader: Reader, name: str, first_missing: str) -> NameStatus:
    """The longest part of the name that anything is known of is the one to speak of."""
    parts = name.split(".")
    names = [".".join(parts[:length]) for length in range(len(parts), first_missing.count("."), -1)]
    advised = [(one, advice) for one in names if (advice := advice_for(reader, one))]
    particular = [(one, advice) for one, advice in advised if advice.replacement or fact_for(reader, under_tf(one))]
    chosen = next(iter(particular or advised), (first_missing, None))[0]
    owner = f"Keras {reader.meta['keras_version']}" if parts[0] == "keras" else f"TensorFlow {reader.version}"
    where = None if advice_for(reader, chosen) else releases_with(chosen)
    return _with_advice(reader, "missing", chosen, f"{owner} has no {chosen}. {where or ''}".strip())


def _with_advice(reader: Reader, kind: str, name: str, message: str) -> NameStatus:
    advice = advice_for(reader, name)
    replacement = advice and advice.replacement and under_tf(advice.replacement)
    public = replacement if replacement and reader.has_name(replacement) else None
    return NameStatus(kind, name, public, message, advice)


def status_of_member(reader: Reader, cls: str, member: str, is_called: bool, shown: str | None = None) -> NameStatus:
    """Of a public class or an object of it. An attribute may be set from outside, so only a call is judged unaided."""
    public, lineage = f"{cls}.{member}", lineage_of(reader, cls)
    if reader.has_name(public):
        return _listed(reader, shown or public, public)
    fact = member_fact(reader, cls, member)
    if (
        not lineage
        or member.startswith("__")
        or has_member(reader, lineage, member, in_subclasses=not fact or cls in MADE_AS_SUBCLASS)
    ):
        return NameStatus("unknown", shown or public)
    if fact or (is_called and is_fully_known(reader, lineage)):
        return _with_advice(reader, "missing", public, f"{cls.rpartition('.')[2]} has no {member}.")._replace(
            name=shown or public
        )
    return NameStatus("unknown", shown or public)


def _private(reader: Reader, parts: list[str], first: int) -> NameStatus | None:
    """For an import from TensorFlow's inner modules. None if its `first` parts name no such module."""
    name, folders = ".".join(parts), ["tensorflow" if parts[0] == "tf" else parts[0], *parts[1:]]
    module = None
    for length in range(first, len(parts) + 1):
        stem = "/".join(folders[:length])
        found = reader.column(
            """
            SELECT path FROM files
            WHERE path IN (?1 || '.py', ?1 || '.pyi', ?1 || '/__init__.py') AND origin = 'wheel'
            """,
            stem.replace("tensorflow/", "tensorflow_core/", (reader.version or "").startswith("1.15")),
        )
        if not found:
            if module is None:
                return None
            return (
                NameStatus("unknown", name)
                if _may_hold(reader, module, parts[length - 1])
                else _missing(reader, name, ".".join(parts[:length]))
            )
        module = found[0]
    return NameStatus("unknown", name)


def _may_hold(reader: Reader, path: str, name: str) -> bool:
    location = reader.location(path, 1)
    lines = lines_or_none(reader, location) if location else None
    code = "\n".join(line for line in lines or () if not line.lstrip().startswith("#"))
    is_generated = name.startswith(("_pywrap", "__")) or path.endswith(("_pb2.py", ".pyi"))
    if location and path.endswith("__init__.py"):  # A compiled module with no stub is in no index.
        is_generated = is_generated or bool(glob(f"{name}.*", root_dir=os.path.dirname(location.full_path)))
    return lines is None or is_generated or bool(re.search(rf"\b{re.escape(name)}\b|import \*|globals\(\)", code))
