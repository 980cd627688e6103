"""The first step of every command that takes one name and shows one thing."""

from dataclasses import dataclass, field

from tfindex.asking.query.answers import Readable, RepositoryFile, Symbol
from tfindex.asking.query.commands.missing import is_only_outdated, not_found
from tfindex.asking.query.names.resolve import resolve
from tfindex.asking.query.names.targets import Target, describe
from tfindex.asking.query.reader import Reader

RIVAL_MARGIN = 10  # Penalties within which another meaning of the name is worth a note.


@dataclass
class Lookup(Readable):
    """The fields that those commands' answers share."""

    query: str
    found: bool = False
    notes: list[str] = field(default_factory=list)
    definition: Symbol | None = None
    suggestions: list[Symbol] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # What the index lacks for this answer, and how to add it.

    @property
    def is_absent(self) -> bool:
        """Whether only the atlas knows the definition, so that nothing is known of its code."""
        return self.definition is not None and isinstance(self.definition.location, RepositoryFile)


def look_up(reader: Reader, answer: Lookup) -> Target | None:
    """Fills those fields from `answer.query`."""
    targets = resolve(reader, answer.query)
    if not targets or is_only_outdated(reader, targets[0], answer.query):
        missed = not_found(reader, answer.query)
        answer.notes, answer.suggestions, answer.warnings = missed.notes, missed.suggestions, missed.warnings
        answer.missing = missed.missing
        return None
    target, *others = targets
    answer.found, answer.definition = True, describe(reader, target)
    answer.notes = [target.note] if target.note else []
    close = (o.name for o in others if o.penalty < target.penalty + RIVAL_MARGIN and o.other_case == target.other_case)
    if rivals := [name for name in dict.fromkeys(close) if name != target.name][:3]:
        answer.notes.append(f"Showing {target.name}. It could also be {', '.join(rivals)}.")
    return target
