"""The names that begin with what has been typed so far."""

import posixpath
import re
from itertools import islice
from typing import NamedTuple

from tfindex.asking.query.answers import Symbol
from tfindex.asking.query.names.spelling import VARIABLES, sanitize_for_sqlite, with_full_prefix
from tfindex.asking.query.names.targets import (
    OLD_NAME,
    OP,
    UNLISTED,
    Target,
    describe,
    folder_penalty,
    public_suffix,
    public_target,
)
from tfindex.asking.query.reader import Reader
from tfindex.asking.query.since import releases_with
from tfindex.common.history.names import names_for

MAX_COMPLETIONS, MAX_OF_A_KIND, MAX_OWNERS = 500, 50, 4
MAX_LOOKED_AT, MAX_SYMBOLS_LOOKED_AT = 3000, 600
MIN_LETTERS = 3  # With fewer, too many inner names and files begin so.
WHOLE_WORD, SAME_CASE, MAX_MENTIONS = -25, -10, 12  # On the scale of penaltys.
OWNER_KINDS = ("module", "class")
SEPARATOR = re.compile(r"\.|::?")
AFTER_ANY_NAME = "\U0010ffff"


def completions(reader: Reader, prefix: str) -> list[str]:
    """Ops, kernel classes, and public names up to their next dot."""
    if prefix.startswith("keras."):
        return [name.removeprefix("tf.") for name in completions(reader, "tf." + prefix)]
    return reader.column(
        """
        SELECT name FROM api_names WHERE name BETWEEN ?1 AND ?2 AND NOT instr(substr(name, length(?1) + 1), '.')
        UNION SELECT name FROM ops WHERE name BETWEEN ?1 AND ?2
        UNION SELECT name FROM symbols WHERE name BETWEEN ?1 AND ?2 AND length(?1) > 2
                                         AND id IN (SELECT class_id FROM kernels) LIMIT ?3
        """,
        sanitize_for_sqlite(prefix),
        sanitize_for_sqlite(prefix) + AFTER_ANY_NAME,
        MAX_COMPLETIONS,
    )


class _Typed(NamedTuple):
    owner: str  # What stands before the last dot or `::`, with dots.
    start: str  # What follows it.

    @property
    def span(self) -> tuple[str, str]:
        """The names in lower case that begin so."""
        return self.start.lower(), self.start.lower() + AFTER_ANY_NAME


def starting_with(reader: Reader, text: str, most: int) -> list[Symbol]:
    """By the last part of their names, in any letter case. What stands before that narrows them."""
    text = sanitize_for_sqlite(text).strip()
    *owners, start = SEPARATOR.split(text)
    typed = _Typed(".".join(owners), start)
    if not (typed.owner or typed.start):
        return []
    if not typed.owner:
        targets = _public_names(reader, typed) + _ops(reader, typed)
    elif "::" in text:
        targets = []
    else:
        public = typed._replace(owner=VARIABLES.get(typed.owner) or with_full_prefix(typed.owner))
        targets = _public_members(reader, public) + _old_names(reader, public)
    targets += _symbols(reader, typed) + _files(reader, text)

    def penalty(target: Target) -> tuple[bool, int, str]:
        own = posixpath.basename(target.name) if target.kind == "file" else SEPARATOR.split(target.name)[-1]
        whole = WHOLE_WORD if own.lower() == start.lower() else 0
        case = SAME_CASE if own.startswith(start) else 0
        is_private_member = bool(typed.owner) and target.kind == "symbol"  # Public names come first.
        return is_private_member, target.penalty + len(own) + whole + case, target.name

    best: dict[object, Target] = {}
    for target in sorted(targets, key=penalty):
        if len(best) < most and all(target.name != kept.name for kept in best.values()):
            best.setdefault(target.entry or target.name, target)
    return [describe(reader, target) for target in best.values()] or _past_members(typed, most)


def _past_members(typed: _Typed, most: int) -> list[Symbol]:
    """Of a module that only other releases have."""
    names = names_for(typed.owner)
    members = sorted({one for entry in names.meanings(typed.owner) for one in names.member_names(entry)}, key=len)
    fitting = [f"{typed.owner}.{one}" for one in members if one.lower().startswith(typed.start.lower())]
    return [Symbol(name, "old name", "python", None, summary=releases_with(name)) for name in fitting[:most]]


def _public_names(reader: Reader, typed: _Typed) -> list[Target]:
    candidates = f"""
        SELECT * FROM (SELECT * FROM api_names WHERE _tail BETWEEN ?1 AND ?2 LIMIT {MAX_LOOKED_AT})
        WHERE canonical AND name NOT GLOB '*.raw_ops.*'
    """
    return _best_public(reader, candidates, *typed.span)


def _public_members(reader: Reader, typed: _Typed) -> list[Target]:
    # Each step leaps over all that lies under a member. `tf` has 300 members, and 70,000 names under them.
    candidates = """
        WITH RECURSIVE members(member) AS (
            SELECT min(name) FROM api_names WHERE name > ?3 || '.'
            UNION ALL SELECT (SELECT min(name) FROM api_names WHERE name > member || '/')
                      FROM members WHERE member < ?3 || '/')
        SELECT api_names.* FROM members CROSS JOIN api_names ON name = member
        WHERE member < ?3 || '/' AND +_tail BETWEEN ?1 AND ?2
    """
    namesakes = (one for one in sorted(public_suffix(reader, typed.owner)) if reader.kind_of(one.name) in OWNER_KINDS)
    owners = public_target(reader, typed.owner) or list(islice(namesakes, MAX_OWNERS))
    return [target for owner in owners for target in _best_public(reader, candidates, *typed.span, owner.name)]


def _best_public(reader: Reader, candidates: str, *values: str) -> list[Target]:
    rows = reader.rows(
        f"""
        SELECT _preference - min(_mentions, {MAX_MENTIONS}) AS penalty, name, symbol_id, _entry FROM ({candidates})
        WHERE _tail NOT GLOB '_*' ORDER BY _tail != ?1, penalty + length(_tail) LIMIT {MAX_OF_A_KIND}
        """,
        *values,
    )
    return [Target(penalty, name, "public", symbol_id, entry) for penalty, name, symbol_id, entry in rows]


def _old_names(reader: Reader, typed: _Typed) -> list[Target]:
    """What they are called today."""
    rows = reader.rows(
        f"""
        SELECT new, symbol_id, _entry FROM renames CROSS JOIN api_names ON name = new
        WHERE renames._tail BETWEEN ?1 AND ?2 AND lower(old) = lower(?3) || '.' || renames._tail AND ?1 != ''
        ORDER BY length(old) LIMIT {MAX_OF_A_KIND}
        """,
        *typed.span,
        typed.owner,
    )
    return [Target(OLD_NAME, name, "public", symbol_id, entry) for name, symbol_id, entry in rows]


def _ops(reader: Reader, typed: _Typed) -> list[Target]:
    query = f"SELECT name FROM ops WHERE _folded BETWEEN ? AND ? AND in_runtime IS NOT 0 LIMIT {MAX_OF_A_KIND}"
    return [Target(-OP, op, "op") for op in reader.column(query, *typed.span)]


def _symbols(reader: Reader, typed: _Typed) -> list[Target]:
    # Thousands begin like `Com`, so an owner's own files are searched first.
    rows = reader.rows(
        f"""
        SELECT qualified_name, coalesce(definition_id, id), path FROM (
            SELECT * FROM symbols WHERE +_folded BETWEEN ?1 AND ?2 AND path IN (
                SELECT path FROM symbols WHERE _folded = ?4 AND kind IN ('class', 'struct', 'module'))
            UNION ALL
            SELECT * FROM (SELECT * FROM symbols WHERE _folded BETWEEN ?1 AND ?2 AND length(?1) >= {MIN_LETTERS}
                           LIMIT {MAX_SYMBOLS_LOOKED_AT}))
        WHERE kind IN ('class', 'struct', 'function', 'method', 'macro')
          AND instr('.' || replace(lower(qualified_name), '::', '.'), ?3 || '.' || _folded)
        ORDER BY kind = 'method', length(qualified_name) LIMIT {MAX_OF_A_KIND}
        """,
        *typed.span,
        typed.owner and "." + typed.owner.lower(),
        typed.owner.rpartition(".")[2].lower(),
    )
    return [Target(UNLISTED + folder_penalty(path), name, "symbol", i, i) for name, i, path in rows]


def _files(reader: Reader, text: str) -> list[Target]:
    """By the start of their names, after any of their folders."""
    wanted = text.replace("\\", "/").lower()
    stem, dot, _ = posixpath.basename(wanted).partition(".")
    if len(stem) < MIN_LETTERS and "/" not in wanted:
        return []
    paths = reader.column(
        f"""
        SELECT path FROM files WHERE _stem BETWEEN ? AND ? AND instr('/' || lower(path), ?)
        ORDER BY length(_stem), length(path) LIMIT {MAX_OF_A_KIND}
        """,
        stem,
        stem if dot else stem + AFTER_ANY_NAME,
        "/" + wanted.lstrip("/"),
    )
    return [Target(UNLISTED + folder_penalty(path), path, "file") for path in paths]
