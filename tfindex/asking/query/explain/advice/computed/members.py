"""A member that an object of one of TensorFlow's classes lacked."""

import re

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.in_history import in_another_release
from tfindex.asking.query.explain.advice.computed.public_names import public_class
from tfindex.asking.query.explain.advice.computed.table import PatternRegistry
from tfindex.asking.query.names.suggestions import suggest
from tfindex.asking.query.porting.name_status import status_of_member
from tfindex.common.history.names import names_for

REASONS = PatternRegistry()


@REASONS.on(r"'(?:\w+\.)*(_?[A-Z]\w*)'(?:object)?hasnoattribute'(\w+)'")
def _no_member(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    reader, frames, (owner, member) = case.reader, case.error.frames, found.groups()
    is_asked_by_tensorflow = bool(frames) and frames[-1].is_tensorflows and member not in case.code
    cls = public_class(reader, owner)
    if cls is None or (is_asked_by_tensorflow and case.origin.is_another_release(reader)):
        return None
    status = status_of_member(reader, cls, member, is_called=True)
    doubt = None if case.origin.shows_tensorflow else f"Your error text does not show that this {owner} is {cls}."
    if status.kind == "missing" and status.advice:
        return ErrorAdvice("member-is-gone", status.fault, status.advice.text, doubt=doubt)
    if status.kind == "missing" and member.startswith("_"):
        cure = (
            "Import everything from one Keras package. Find the code that uses this name, and install the "
            "version that it was written for."
        )
        problem = f"{member} is private to {cls}, and changes from version to version."
        return ErrorAdvice("member-is-private", problem, cure)
    if status.kind == "missing" and not doubt and (suggestions := suggest(reader, f"{cls}.{member}")):
        problem = f"{cls} has no {member} in TensorFlow {reader.version}."
        cure = f"Check its spelling. `tfindex list {cls}` lists its members."
        return ErrorAdvice("member-misspelt", problem, cure, suggestions=suggestions)
    names, name = names_for(cls), f"{cls}.{member}"
    # An object of the class existed, so a release that lacks the class's name explains nothing.
    if reader.kind_of(name) == "method" and names.releases(cls) & ~names.releases(name):
        return in_another_release(name, case.origin)
    return None


@REASONS.on(r"(?:Eager|Symbolic|')Tensor'objecthasnoattribute'numpy'")
def _eager_is_off(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    """At the top level of a script, no function is being traced."""
    functions = {frame.function for frame in case.error.frames} - {"__getattr__"}
    if functions != {"<module>"} or "inusercode" in case.error.context:
        return None
    return ErrorAdvice(
        "eager-is-off",
        "The tensor has no value, although it is not inside a tf.function. So eager execution is off.",
        "Upgrade to TensorFlow 2, or remove the call to disable_eager_execution. In a session, write sess.run(x).",
        clues=1,
    )


@REASONS.on(r"(?P<kind>Eager|Symbolic)Tensor'objecthasnoattribute'(?P<method>[a-z]\w+)'")
def _method_of_an_array(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    method = found["method"]
    functions = (f"tf.{prefix}{method}" for prefix in ("reduce_", "math.reduce_", "math.", ""))
    function = next((name for name in functions if case.reader.kind_of(name) == "function"), None)
    if function is None or hasattr(str, method):  # `tf.split` is not what `text.split` means.
        return None
    other_way = ", or call x.numpy() first" if found["kind"] == "Eager" else ""
    return ErrorAdvice(
        "method-of-an-array", f"A tensor has no method {method}.", f"Use the function {function}{other_way}."
    )
