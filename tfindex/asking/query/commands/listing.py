"""`list`: reference tables of a namespace, a class or the ops."""

import re
from dataclasses import dataclass, field

from tfindex.asking.query.answers import Determinism, LiteOp
from tfindex.asking.query.commands.lookup import Lookup, look_up
from tfindex.asking.query.names.spelling import device_name, dtype_name
from tfindex.asking.query.ops.definitions import read_lite_op, signature_of
from tfindex.asking.query.ops.kernels import MAIN_DEVICES, Kernels
from tfindex.asking.query.ops.support import support_of
from tfindex.asking.query.ops.traits import determinism_of
from tfindex.asking.query.reader import Reader
from tfindex.common.errors import TfindexError
from tfindex.common.grades import Grade

LITE = "lite"  # Stands for a category, though its ops are not TensorFlow's.
EFFECTS = {"refuses": ("refuses",), "changes": ("changes",), "any": ("refuses", "changes")}


@dataclass
class Member:
    name: str
    kind: str
    signature: str | None
    summary: str | None
    deprecated: bool


@dataclass
class ListedOp:
    name: str
    category: str | None
    signature: str
    devices: list[str]
    summary: str | None
    unknown: list[str] = field(default_factory=list)  # The devices of which this index cannot tell.
    on_host: list[str] = field(default_factory=list)  # Those of `devices` whose kernel computes on the CPU.
    likely: list[str] = field(default_factory=list)  # Those of `devices` that only the sources vouch for.
    removed: str | None = None  # The notice of an op that keeps its kernels, but that TensorFlow refuses to run.
    determinism: list[Determinism] = field(default_factory=list)  # Given where the list is chosen by it.


@dataclass
class Listing(Lookup):
    members: list[Member] = field(default_factory=list)
    ops: list[ListedOp] = field(default_factory=list)
    lite_ops: list[LiteOp] = field(default_factory=list)


@dataclass
class Filters:
    """As the index spells them."""

    category: str | None = None
    device: str | None = None
    dtype: str | None = None


def filters(reader: Reader, category: str | None, device: str | None, dtype: str | None) -> Filters:
    is_lite = (category or "").lower() in (LITE, "tflite")
    return Filters(LITE if is_lite else _category(reader, category), device_name(device), dtype_name(dtype))


def lite_listing(reader: Reader) -> Listing:
    reader.require("lite_ops", "TensorFlow Lite")
    names = reader.column("SELECT name FROM lite_ops ORDER BY NOT builtin, name")
    notes = [] if names else ["This index knows no ops of TensorFlow Lite."]
    lite_ops = [read_lite_op(reader, name) for name in names]
    missing = reader.atlas_release_warning(lite_ops) + reader.missing("their code")
    return Listing("tf", bool(names), notes, missing=missing, lite_ops=lite_ops)


def listing(
    reader: Reader, namespace: str | None, ops: bool, category: str | None, device: str | None, dtype: str | None
) -> Listing:
    device, dtype, category = device_name(device), dtype_name(dtype), _category(reader, category)
    answer = Listing(namespace or "tf")
    is_filtered = bool(category or device or dtype)
    if namespace is None and (ops or is_filtered):
        names = reader.column("SELECT name FROM ops WHERE in_runtime IS NOT 0 AND name NOT GLOB '_*'")
        answer.ops = _ops(reader, names, category, device, dtype)
    elif target := look_up(reader, answer):
        members = (
            _public_members(reader, target.name) if target.kind == "public" else _members(reader, target.symbol_id)
        )
        if ops and target.name == "tf.lite":
            return lite_listing(reader)
        if ops or is_filtered:
            listed = _ops(reader, list({op for _, op in members if op}), category, device, dtype)
            answer.ops = listed if ops else []
            members = [] if ops else [(member, op) for member, op in members if op in {kept.name for kept in listed}]
        answer.members = [member for member, _ in members]
    else:
        return answer
    answer.found = bool(answer.members or answer.ops)
    unsure = [one for one in ([device] if device else MAIN_DEVICES) if any(one in op.unknown for op in answer.ops)]
    if unsure or (device and answer.members and Kernels(reader, "").is_unknown(device)):
        why = Kernels(reader, "").why_unknown(device or unsure[0])
        answer.notes.append(
            f"Which ops have a kernel on {' and '.join(unsure) or device} is unknown (marked ?): {why}."
        )
    elif device and not reader.was_asked_about(device):
        answer.notes.append(f"This is from the sources, since this installation could not be asked about {device}.")
    if answer.members and (device or dtype):
        answer.notes.append(
            "These are chosen by their main op. `tfindex query` with the same flags judges one of them."
        )
    if not answer.found and answer.is_absent and not is_filtered:
        answer.notes.append(f"The code of {answer.query} is not here, so its members are not known.")
        answer.missing = reader.sources_would_add("its members")
    elif not answer.found:
        answer.notes.append("Nothing fits those filters." if is_filtered else f"{answer.query} has no members to list.")
    answer.warnings = reader.warnings(answer)
    return answer


def determinism_listing(reader: Reader, answer: Listing, effect: str, device: str | None) -> Listing:
    """Keeps the ops of a listing whose kernels ask whether `enable_op_determinism` is on."""
    if (effects := EFFECTS.get(effect.lower())) is None:
        raise TfindexError(f"--determinism takes {', '.join(EFFECTS)}; not {effect!r}.")
    reader.require("kernel_determinism", "--determinism")
    device = device_name(device)
    for op in answer.ops:
        found = determinism_of(reader, op.name)
        op.determinism = [one for one in found if one.effect in effects and device in (None, one.device)]
    if answer.found:
        answer.ops = [op for op in answer.ops if op.determinism]
        answer.found = bool(answer.ops)
        answer.notes += [
            "This is read from the kernels' code. Ops that are not listed may also give different results on each run."
        ]
        answer.missing = reader.atlas_release_warning(answer) + reader.sources_would_add("their lines and errors")
    return answer


def categories(reader: Reader) -> dict[str, int]:
    query = "SELECT category, count(*) FROM ops WHERE category NOT NULL AND in_runtime IS NOT 0 GROUP BY 1 ORDER BY 1"
    return dict(reader.rows(query))


def _category(reader: Reader, typed: str | None) -> str | None:
    if typed is None:
        return None
    known = categories(reader)
    wanted = re.sub(r"[\s_-]|ops$", "", typed.lower())
    for category in known:
        if category.replace("_", "") == wanted:
            return category
    raise TfindexError(f"{typed!r} is not a category of ops. Use one of: {', '.join(known)}.")


def _public_members(reader: Reader, owner: str) -> list[tuple[Member, str | None]]:
    """Each with the op that does its work."""
    rows = reader.rows(
        """
        SELECT api_names.name, api_names.kind, signature, summary, deprecated, op
        FROM api_names LEFT JOIN symbols ON id = api_names.symbol_id LEFT JOIN docstrings USING (symbol_id)
             LEFT JOIN _entry_ops ON entry = _entry AND rank = 1 AND works
        WHERE api_names.name > ?1 || '.' AND api_names.name < ?1 || '/'
          AND NOT instr(substr(api_names.name, length(?1) + 2), '.')
        ORDER BY _tail GLOB '_*', _tail
        """,
        owner,
    )
    return [(_member(name, kind, signature, summary, old), op) for name, kind, signature, summary, old, op in rows]


def _members(reader: Reader, owner_id: int | None) -> list[tuple[Member, str | None]]:
    """Of a module or class that has no public name."""
    rows = reader.rows(
        """
        SELECT member.qualified_name, member.kind, member.signature, summary,
               coalesce((SELECT op FROM wrappers WHERE wrappers.symbol_id = member.id),
                        (SELECT op FROM _entry_ops WHERE entry = member.id AND rank = 1 AND works))
        FROM symbols AS owner JOIN symbols AS member USING (path) LEFT JOIN docstrings ON symbol_id = member.id
        WHERE owner.id = ? AND member.line BETWEEN owner.line AND owner.end_line
          AND member.qualified_name IN (owner.qualified_name || '.' || member.name,
                                        owner.qualified_name || '::' || member.name)
        """,
        owner_id,
    )
    return [(_member(name, kind, signature, summary, False), op) for name, kind, signature, summary, op in rows]


def _member(name: str, kind: str, signature: str | None, summary: str | None, deprecated: bool) -> Member:
    parameters = signature[signature.find("(") :] if signature and kind in ("function", "method", "class") else None
    return Member(name, kind, parameters, summary, bool(deprecated))


def _ops(
    reader: Reader, names: list[str], category: str | None, device: str | None, dtype: str | None
) -> list[ListedOp]:
    listed = []
    for kernels in (Kernels(reader, name) for name in names):
        op = kernels.op
        if category not in (None, op.category):
            continue
        verdicts = {one: support_of(kernels, one, dtype) for one in dict.fromkeys([*MAIN_DEVICES, device or "CPU"])}
        possible = [one for one, verdict in verdicts.items() if verdict.supported is not False]
        if device in possible if device else possible or not dtype:
            listed.append(
                ListedOp(
                    name=op.name,
                    category=op.category,
                    signature=signature_of(op),
                    devices=[one for one in MAIN_DEVICES if verdicts[one].supported],
                    summary=op.summary,
                    unknown=[one for one in possible if verdicts[one].supported is None],
                    on_host=[one for one in possible if verdicts[one].on_host],
                    likely=[
                        one for one in possible if verdicts[one].supported and verdicts[one].certainty is Grade.LIKELY
                    ],
                    removed=op.deprecation,
                )
            )
    return sorted(listed, key=lambda op: (op.category is None, op.category or "", op.name))
