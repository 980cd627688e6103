"""What a C++ compiler says of a custom op that was written for other headers."""

import re

from tfindex.asking.query.answers import Symbol
from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.table import PatternRegistry
from tfindex.asking.query.names.old_cpp import successor_in_cpp
from tfindex.asking.query.names.targets import symbols_named

HEADER = r"((?:tensorflow|third_party|tsl|xla)/[\w/.-]{1,200}?\.h)"
OWN_SCOPES = re.compile(r"tensorflow|tsl|absl::(\w+::)?Status")
REASONS = PatternRegistry()


def _declared(symbol: Symbol) -> dict[str, str]:
    return {"declared at": str(symbol.location)} if symbol.location else {}


# As GCC, Clang and Visual C++ put it.
@REASONS.on(
    r"'(?P<name>\w+)'(?::)?isnotamemberof'(?P<owner>[\w:]+)'",
    r"nomembernamed'(?P<name>\w+)'in(?:namespace)?'(?P<owner>[\w:]+)'",
    r"'(?:const|class|struct)*(?P<owner>[\w:]+)'\}?hasnomembernamed'(?P<name>\w+)'",
    r"error:'(?P<name>\w+)'(?:wasnotdeclaredinthisscope|doesnotnameatype)",
    r"""(?:useofundeclaredidentifier|unknowntypename|error:identifier)['"](?P<name>\w+)['"]""",
)
def _name(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    owner, name = found.groupdict().get("owner", ""), found["name"]
    if owner and not OWN_SCOPES.match(owner):
        return None
    written = f"{owner.rpartition('::')[2]}::{name}" if owner else name
    if successor := successor_in_cpp(case.reader, written):
        problem = f"{written} was removed from the headers of TensorFlow {case.reader.version}."
        details = _declared(successor.symbol) if successor.symbol else {}
        return ErrorAdvice("cpp-name-replaced", problem, f"Replace it with {successor.spelling}.", details=details)
    is_in_a_namespace = not owner.rpartition("::")[2][:1].isupper()
    if not (is_in_a_namespace and case.origin.is_tensorflows):
        return None
    named = (case.reader.symbol(one.symbol_id) for one in sorted(symbols_named(case.reader, name, "::")))
    declared = (one for one in named if one and one.language == "cpp" and one.kind != "method")
    for symbol in declared:
        if symbol.location and symbol.location.path.endswith(".h") and symbol.qualified_name == f"tensorflow::{name}":
            return ErrorAdvice(
                "cpp-name-elsewhere",
                f"In TensorFlow {case.reader.version}, the full name is {symbol.qualified_name}.",
                f'Add #include "{symbol.location.path}", and write {symbol.qualified_name}.',
                details=_declared(symbol),
            )
    return None


@REASONS.on(rf"fatalerror:{HEADER}:Nosuchfile", rf"fatalerror:'{HEADER}'filenotfound", rf"openincludefile:'{HEADER}'")
def _header(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    header, reader = found[1], case.reader
    if reader.location(header, 1):
        cure = "Pass the flags that this command prints:"
        flags = 'python -c "import tensorflow as tf; print(*tf.sysconfig.get_compile_flags())"'
        return ErrorAdvice(
            "cpp-flags", "The compiler does not know where TensorFlow's headers are.", cure, commands=[flags]
        )
    *folders, file = header.split("/")
    namesakes = reader.column("SELECT path FROM files WHERE path GLOB '*/' || ?", file)
    if moved := max(namesakes, key=lambda path: len(set(path.split("/")) & set(folders)), default=None):
        problem = f"TensorFlow {reader.version} has no {header}, but it has {moved}."
        return ErrorAdvice("cpp-header-moved", problem, f'Write #include "{moved}".')
    return None


@REASONS.on(r"C\+\+versionslessthanC\+\+(\d\d)arenotsupported")
def _standard(found: re.Match[str], case: Case) -> ErrorAdvice:
    problem = f"The headers of this TensorFlow need C++{found[1]}, but the compiler uses an older standard."
    return ErrorAdvice("cpp-standard", problem, f"Replace the older -std flag with -std=c++{found[1]}.")
