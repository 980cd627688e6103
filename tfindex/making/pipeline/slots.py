"""What the shelf keeps."""

from typing import NamedTuple

from tfindex.making.extract.cpp.facts import CppFacts, CppStep, Directive, PybindDef, Registrations, TableGen
from tfindex.making.extract.mentions import Mention
from tfindex.making.extract.ops import OpDoc
from tfindex.making.extract.python.facts import PythonFacts
from tfindex.making.link.cpp.includes import Includes
from tfindex.making.link.cpp.references import FileLinks
from tfindex.making.link.python.linker import TensorFlowLinkState
from tfindex.making.pipeline.shelf import Slot
from tfindex.making.store.assembly import EmptyIndex


class FileSummary(NamedTuple):
    """What the building process needs to know of a file."""

    indexed: bool = True
    problem: str | None = None
    has_facts: bool = False
    includes: tuple[str, ...] = ()
    macro_digest: str = ""  # Of all that an includer's expansion can depend on.
    calls_macros: bool = False
    has_wrappers: bool = False
    try_again: bool = False  # The fault may pass while the file stays as it is.
    symbols: int = 0
    bindings: tuple[PybindDef, ...] = ()
    interface: str = ""  # A digest of all that the references of other files can depend on.


NOTE = Slot[FileSummary]("note")  # One for every file that was read, even if nothing came of it.
WORDS = Slot[bytes]("words")
PYTHON = Slot[PythonFacts]("python")
WRAPPERS = Slot[dict[str, str]]("wrappers")  # Each op of a generated file, with its docstring.
CPP = Slot[CppFacts]("cpp")
BODY_STEPS = Slot[list[CppStep]]("body steps")
DIRECTIVES = Slot[list[Directive]]("directives")
REGISTRATIONS = Slot[Registrations]("registrations")
LINKS = Slot[FileLinks]("links")
API_DEFS = Slot[dict[str, OpDoc]]("api defs")
MENTIONS = Slot[list[Mention]]("mentions")
TABLEGEN = Slot[TableGen]("tablegen")
OF_A_FILE = [slot.name for slot in (NOTE, WORDS, PYTHON, WRAPPERS, API_DEFS, MENTIONS, TABLEGEN)]
OF_A_FILE += [slot.name for slot in (CPP, BODY_STEPS, DIRECTIVES, REGISTRATIONS, LINKS)]

INCLUDES = Slot[Includes]("includes")
PROBE = Slot[bytes]("probe")
BLANK = Slot[EmptyIndex]("blank")
BENEATH = Slot[TensorFlowLinkState]("beneath")
