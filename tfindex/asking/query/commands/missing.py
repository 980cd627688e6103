"""What to say of a name that means nothing here."""

from tfindex.asking.query.answers import Answer
from tfindex.asking.query.names.arguments import functions_with_argument
from tfindex.asking.query.names.counterparts import counterparts_of
from tfindex.asking.query.names.in_history import in_history, old_name_meant
from tfindex.asking.query.names.old_cpp import successor_in_cpp
from tfindex.asking.query.names.spelling import is_path, plain_name
from tfindex.asking.query.names.suggestions import suggest
from tfindex.asking.query.names.targets import Target, describe, public_suffix, public_target
from tfindex.asking.query.porting.advice import PortingAdvice, advice_for
from tfindex.asking.query.porting.never_existed_names import (
    never_existed,
    past_guesses,
    removed_module_notes,
    removed_name_or_module,
)
from tfindex.asking.query.porting.strings import CHOSEN_BY_COMPILE
from tfindex.asking.query.reader import Reader
from tfindex.asking.query.since import old_source_hint, releases_with
from tfindex.common.format import STALE_KERAS
from tfindex.common.history.names import OPS
from tfindex.common.porting.facts import name_facts, under_tf

OTHER_LIBRARIES = frozenset({"np", "numpy", "torch", "jax", "pd", "pandas", "sklearn", "scipy"})


def not_found(reader: Reader, typed: str) -> Answer:
    name = plain_name(typed) if typed.strip() != "@" else "@"
    answer = Answer(typed, False, reader.version)
    library, counterparts = counterparts_of(reader, name)
    if counterparts:
        answer.notes = [f"That is {library}'s name. These do its job here; their arguments and defaults may differ."]
        answer.suggestions = counterparts
    elif successor := successor_in_cpp(reader, name):
        answer.notes, answer.found = [f"{name} was removed. Write {successor.spelling}."], True
        answer.alternatives = [successor.symbol] if successor.symbol else []
    elif module := _unlisted_module_of(reader, name):
        answer.notes, answer.found = (
            [f"{module} is here, but it is another package's, so its names are not indexed."],
            True,
        )
    elif old := old_name_for(reader, name):
        spelling, advice = old
        answer.notes = [
            " ".join(
                filter(
                    None,
                    [f"{removed_name_or_module(reader, spelling)} was removed.", releases_with(spelling), advice.text],
                )
            )
        ]
        answer.found, answer.successor = True, advice.replacement  # Where it went is the answer.
        answer.missing = old_source_hint(spelling)
        for target in public_target(reader, under_tf(advice.replacement or "")):
            answer.alternatives.append(describe(reader, target))
    elif where := releases_with(name) or releases_with(name.removeprefix("tf.")) or releases_with(f"{OPS}.{name}"):
        answer.notes, answer.found = [f"{where} `tfindex history {name}` has more."], True
        answer.missing = old_source_hint(name)
    elif past := in_history(reader, name):
        answer.notes, answer.found = [f"{past.summary} `tfindex history {past.name}` has more."], True
        answer.missing = old_source_hint(past.name)
    else:
        answer.notes = removed_module_notes(reader, name)
        answer.suggestions = past_guesses(reader, name) or suggest(reader, name)
        answer.missing = [] if name.startswith("tf.") else reader.missing("C++ names and settings")
    answer.warnings = reader.warnings([answer, reader.own_files()])  # The user may have just written the name.
    return answer


def _unlisted_module_of(reader: Reader, name: str) -> str | None:
    """`tf.compat.v1.flags` is Abseil's module."""
    holders = (name.rsplit(".", up)[0] for up in range(name.count(".")))
    query = "SELECT 1 FROM _other_names WHERE name = ? AND name GLOB 'tf.*'"
    return next((holder for holder in holders if reader.row(query, holder)), None)


def as_string_of_compile(reader: Reader, typed: str) -> Answer | None:
    """`metrics=["accuracy"]` names no class: it never means `metrics.Accuracy`."""
    word = plain_name(typed)
    metrics = [name for name in CHOSEN_BY_COMPILE.get(word, ()) if reader.has_name(name)]
    if not metrics:
        return None
    note = f'In compile(metrics=["{word}"]), Keras chooses one of these by the shapes of the labels and the output.'
    chosen = [reader.public_symbol(name) for name in metrics]
    return Answer(typed, True, reader.version, notes=[note], stands_for=chosen, warnings=reader.warnings(chosen))


def as_argument(reader: Reader, typed: str, rivals: list[Target]) -> Answer | None:
    """An attribute that only keeps an argument, or a private namesake, is less likely meant than the argument."""
    name = typed.strip().removesuffix("=")
    if old_name_for(reader, name) or not (takers := functions_with_argument(reader, name)):
        return None
    others = [describe(reader, rival) for rival in rivals if not rival.remote]
    return Answer(typed, True, reader.version, taken_by=takers, alternatives=others, warnings=reader.warnings(takers))


def is_only_outdated(reader: Reader, target: Target, typed: str) -> bool:
    """An old public name may live on in the private copy of Keras, or as some inner name. That is no answer."""
    if target.other_case and ".compat.v1." in target.name and "." in typed:  # `optimizer.minimize`
        return old_name_for(reader, plain_name(typed)) is not None
    if target.kind != "symbol" or target.pinned or "::" in typed or "python." in typed or is_path(typed):
        return False
    path, language = reader.row("SELECT path, language FROM symbols WHERE id = ?", target.symbol_id)
    if language == "cpp" or not (path.startswith(STALE_KERAS) or plain_name(typed).startswith("tf.")):
        return False
    return old_name_for(reader, plain_name(typed)) is not None


def old_name_for(reader: Reader, name: str) -> tuple[str, PortingAdvice] | None:
    """The name may be only the end of an old one, or in another letter case."""
    owner, _, member = name.rpartition(".")
    ending = "." + name.lower()
    spellings = [name] if name.startswith("tf.") else []
    spellings += [old for old in name_facts() if ("." + old.lower()).endswith(ending)]
    spellings += [old[:-2] for old in name_facts() if old.lower().endswith(ending + ".*")]
    if owner and not name.startswith("tf."):
        spellings += [f"{target.name}.{member}" for target in sorted(public_suffix(reader, owner))[:1]]
    if owner.isidentifier() and owner not in OTHER_LIBRARIES:  # A variable, as in `model.fit_generator`.
        members = (old for old in name_facts() if old.split(".")[-2][0].isupper())
        spellings += [old for old in members if old.lower().endswith("." + member.lower())]
    spellings += filter(None, [old_name_meant(reader, name)])
    advised = (
        (old, advice_for(reader, old)) for old in spellings if not (reader.has_name(old) or never_existed(reader, old))
    )
    return next(((old, advice) for old, advice in advised if advice and not advice.is_guess), None)
