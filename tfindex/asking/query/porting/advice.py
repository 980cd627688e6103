"""What to write in the place of a name that does not work here, and whether that edit alone keeps the result."""

from typing import NamedTuple

from tfindex.asking.query.names.renames import renamed, successor_of
from tfindex.asking.query.names.spelling import V1_PREFIX
from tfindex.asking.query.porting.facts import fact_for, member_fact, parent_module_fact
from tfindex.asking.query.reader import Reader
from tfindex.common.history.names import names_for
from tfindex.common.history.twins import aliases_in_history, changed_defaults, entry_in, matching_positional_count
from tfindex.common.porting.facts import Fact, SafeCallShape, plain, under_tf


class PortingAdvice(NamedTuple):
    for_new_code: str
    replacement: str | None = None  # A name that does the job today, or else the old form.
    keeps: SafeCallShape | None = None  # The calls in which it can stand in the old one's place with no other change.
    old_form: str | None = None  # Under `tf.compat.v1`.
    is_guess: bool = False

    @property
    def text(self) -> str:
        return (
            f"{self.for_new_code} The old API still has it as {self.old_form}." if self.old_form else self.for_new_code
        )


def advice_for(reader: Reader, name: str) -> PortingAdvice | None:
    """`name` starts with `tf.` or `keras.`, and the replacement starts the same way where it can."""
    advice = _advice(reader, name)
    if advice and advice.replacement and not name.startswith("keras.") and advice.replacement.startswith("keras."):
        text = advice.for_new_code.replace(" keras.", " tf.keras.", 1)
        return advice._replace(replacement="tf." + advice.replacement, for_new_code=text)
    return advice


def _advice(reader: Reader, name: str) -> PortingAdvice | None:
    public = under_tf(name)
    old = public.replace(V1_PREFIX, "tf.").replace("tf.python.keras.", "tf.keras.")
    arrivals = (target.name for target in renamed(reader, public, any_case=False))
    moved = next((new for new in arrivals if new != public and works(reader, new)), None)
    old_form = moved if moved and moved.startswith(V1_PREFIX) else None
    fact = fact_for(reader, old) or member_fact(reader, *old.rpartition(".")[::2])
    if fact and fact.new != name and (fact.keeps or fact.advice):
        return _from_fact(fact, old_form)
    if twin := _same_object(reader, name):
        return twin
    if fact and fact.new != name:
        return _from_fact(fact, old_form)
    if name.startswith("keras.") and works(reader, public):
        return PortingAdvice(f"Keras 3 has it only under tf.keras: write {public}.", public)
    above = parent_module_fact(reader, old)
    if above and above.new and (namesake := _namesake(reader, above, old)):
        return PortingAdvice(
            f"The same name now exists as {namesake}. Compare their parameters and defaults.", namesake
        )
    if moved and not (above and old_form and not _has_code(reader, moved)):
        successor = successor_of(reader, moved) if old_form else moved
        if successor is None:
            return PortingAdvice(f"It has no replacement. TensorFlow 2 keeps it only as {moved}.", moved)
        return PortingAdvice(
            f"In new code, use {successor}. Compare their parameters and defaults.", successor, None, old_form
        )
    addons = reader.column("SELECT new FROM renames WHERE old = ? AND new GLOB 'tfa.*'", old)
    notes = [
        f"It moved to TensorFlow Addons, a separate package that is no longer maintained, as {new}." for new in addons
    ]
    if above:
        notes.append(plain(above.advice))
    return PortingAdvice(" ".join(notes)) if notes else _private_module(reader, old)


def _from_fact(fact: Fact, old_form: str | None) -> PortingAdvice:
    owner, _, member = fact.new.rpartition(".")
    is_member = owner.rpartition(".")[2][:1].isupper() and member.islower()
    new = f"Use its {member} ({fact.new})." if is_member else f"Write {fact.new}."
    return PortingAdvice(
        for_new_code=" ".join(filter(None, [fact.new and new, plain(fact.advice)])),
        replacement=fact.new or old_form,
        keeps=fact.keeps,
        old_form=None if old_form == fact.new else old_form,
    )


def works(reader: Reader, name: str) -> bool:
    if name.startswith("keras."):
        return reader.row("SELECT 1 FROM _other_names WHERE name = ?", name) is not None and works(reader, "tf." + name)
    return reader.row("SELECT 1 FROM api_names WHERE name = ? AND unusable IS NULL", name) is not None


def _has_code(reader: Reader, name: str) -> bool:
    return reader.row("SELECT 1 FROM api_names WHERE name = ? AND symbol_id", name) is not None


def _same_object(reader: Reader, name: str) -> PortingAdvice | None:
    """A current name that was this very object when both were there, and whose calls have kept their meaning."""
    if (before := entry_in(name, -1)) is None:
        return None
    for twin in aliases_in_history(name):
        if ".compat." in twin or not works(reader, twin) or (now := entry_in(twin, -1)) is None:
            continue
        if "keras" not in twin and not _is_unchanged_since_1(reader, twin, name):
            continue
        if changed := changed_defaults(before, now):
            said = ", ".join(f"{one} was {before.defaults()[one]} and is {now.defaults()[one]}" for one in changed)
            return PortingAdvice(f"Write {twin}. Its defaults have changed: {said}.", twin)
        if before.parameters == now.parameters or now.kind == "module":
            return PortingAdvice(f"Write {twin}.", twin, SafeCallShape())
        keywords = frozenset(names_for(twin).keywords(now)) | frozenset(names_for(name).keywords(before))
        return PortingAdvice(f"Write {twin}.", twin, SafeCallShape(matching_positional_count(before, now), keywords))
    return None


def _is_unchanged_since_1(reader: Reader, twin: str, name: str) -> bool:
    """TensorFlow 2 gave many names to new definitions, and kept the old ones under `compat.v1`."""
    query = "SELECT _entry FROM api_names WHERE name = ?"
    old = reader.column(query, V1_PREFIX + name[3:]) or reader.column(query, V1_PREFIX + twin[3:])
    return old == reader.column(query, twin)


def _namesake(reader: Reader, above: Fact, old: str) -> str | None:
    """The same name in the module that took over, perhaps as a class now: `conv2d` as `Conv2D`."""
    module, rest = under_tf(above.new), old.removeprefix(above.old.removesuffix(".*"))
    if not (tail := rest.rpartition(".")[2]):
        return None
    found = reader.column(
        """
        SELECT name FROM api_names WHERE _tail IN (?1, ?2) AND name GLOB ?3 || '.*' AND unusable IS NULL
          AND (kind NOT IN ('method', 'property') OR name = ?3 || ?4)
        ORDER BY name != ?3 || ?4, name != ?3 || '.' || ?5, length(name)
        """,
        tail.lower(),
        tail.lower().replace("_", ""),
        module,
        rest,
        tail,
    )
    found = [name for name in found if name in (module + rest, f"{module}.{name.rpartition('.')[2]}")]
    if rest.split(".")[-2][:1].isupper():  # A member of a class is no kin of a function that shares its last name.
        found = [name for name in found if name == module + rest]
    return next((name.removeprefix("tf.") if above.new.startswith("keras") else name for name in found), None)


def _private_module(reader: Reader, old: str) -> PortingAdvice | None:
    query = "SELECT qualified_name FROM symbols WHERE name = ? AND kind = 'module' AND path GLOB 'keras/src/*'"
    is_in_a_module = old.startswith("tf.keras.") and old.count(".") > 2 and old.islower()
    inner = reader.column(query, old.rpartition(".")[2]) if is_in_a_module else []
    return (
        PortingAdvice(f"That module seems to be private now, as {inner[0]}.", is_guess=True)
        if len(inner) == 1
        else None
    )
