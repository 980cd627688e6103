"""Guesses at a name that means nothing as typed. Only names that this installation has are offered."""

import re

from tfindex.asking.query.answers import Symbol
from tfindex.asking.query.names.cpp_suggestions import near_in_cpp
from tfindex.asking.query.names.targets import OP, UNLISTED, Target, describe
from tfindex.asking.query.reader import Reader
from tfindex.common.words import words_in

MAX_SUGGESTIONS = 6
MIN_SIMILARITY = 0.7
PART_SIMILARITY = 0.62  # For a name that holds the typed one, or is a large part of it.


def suggest(reader: Reader, name: str) -> list[Symbol]:
    tail = re.split(r"[.:/]", name)[-1]
    namespace = name.removesuffix(tail)
    # What stands before the last dot, if it can be a class or a variable: `tf.keras.Model.x`, `sess.run`.
    *outer, owner_name = namespace.removesuffix(".").split(".")
    receiver = owner_name.lower() if len(owner_name) > 2 and not (outer and owner_name.islower()) else ""
    scored = [(100 * similarity - target.penalty / 5, target) for similarity, target in near_in_cpp(reader, name)]
    spellings = {} if scored and "::" in name else _similar_spellings(reader, tail)
    for spelling, similarity in spellings.items():
        for target in _named(reader, spelling, receiver):
            is_near = namespace and target.name.replace("compat.v1.", "").startswith(namespace.replace("contrib.", ""))
            same_case = target.name.rpartition(".")[2][:1].isupper() == tail[:1].isupper()
            shared = len(set(namespace.split(".")) & set(target.name.split(".")) - {"tf"})
            penalty = max(target.penalty, 25) if namespace and target.kind == "op" else target.penalty
            if target.name.split(".")[-2:][0][:1].isupper() and target.kind == "public" and namespace.islower():
                penalty += 40  # A member of a class, where no class was typed.
            owner = target.name.lower().rpartition(".")[0]
            if receiver and (owner.rpartition(".")[2].startswith(receiver) or f"{owner}." == namespace.lower()):
                penalty -= 75  # `sess.run`, or another member of the very class.
            signs = sum([bool(is_near), shared, same_case])
            scored.append((100 * similarity - penalty / 3 + 3 * signs, target))
    best: dict[object, Target] = {}
    for score, target in sorted(scored, key=lambda pair: (-pair[0], len(pair[1].name), pair[1].name)):
        if score > max(top for top, _ in scored) - 25:
            is_cpp = target.kind == "symbol"  # Its overloads share one name.
            best.setdefault(target.name if is_cpp else target.entry or target.name, target)
    return [describe(reader, target) for target in list(best.values())[:MAX_SUGGESTIONS]]


def _similar_spellings(reader: Reader, typed: str) -> dict[str, float]:
    from rapidfuzz import process  # Only a miss pays for this import.
    from rapidfuzz.distance import OSA

    tail = typed.lower()
    if len(tail) < 2:
        return {}
    known = reader.column(
        """
        SELECT DISTINCT _tail FROM api_names UNION ALL SELECT _folded FROM ops
        UNION ALL SELECT _folded FROM symbols WHERE id IN (SELECT class_id FROM kernels)
        """
    )
    words = set(words_in(typed))

    def shares_words(spelling: str) -> bool:
        has_some_of_them = spelling.startswith(tail[:4]) and set(words_in(spelling)) < words
        return tail in spelling or has_some_of_them

    sharing = filter(shares_words, known if len(tail) > 3 else ())
    found = {s: PART_SIMILARITY * (0.8 + 0.2 * min(len(s), len(tail)) / max(len(s), len(tail))) for s in sharing}
    found = dict(sorted(found.items(), key=lambda pair: -pair[1])[:20])
    close = process.extract(
        tail,
        known,
        scorer=OSA.normalized_similarity,
        processor=lambda spelling: spelling.replace("_", ""),
        score_cutoff=MIN_SIMILARITY,
        limit=20,
    )
    return found | {spelling: similarity for spelling, similarity, _ in close}


def _named(reader: Reader, spelling: str, receiver: str) -> list[Target]:
    public = reader.rows(
        """
        SELECT _preference, name, symbol_id, _entry FROM api_names
        WHERE _tail = ? AND name NOT GLOB '*.raw_ops.*'
        ORDER BY NOT instr(lower(name), '.' || ?), _preference LIMIT 8
        """,
        spelling,
        receiver,
    )
    ops = reader.column("SELECT name FROM ops WHERE _folded = ? AND in_runtime IS NOT 0", spelling)
    classes = reader.rows(
        "SELECT qualified_name, id FROM symbols WHERE _folded = ? AND id IN (SELECT class_id FROM kernels) LIMIT 1",
        spelling,
    )
    return [
        *(Target(penalty, name, "public", symbol_id, entry) for penalty, name, symbol_id, entry in public),
        *(Target(OP, op, "op") for op in ops),
        *(Target(UNLISTED, name, "symbol", symbol_id, symbol_id) for name, symbol_id in classes),
    ]
