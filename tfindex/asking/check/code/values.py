"""What can be known of a value in the user's code without running it. None stands for "nothing"."""

from typing import NamedTuple

from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.common.porting.lookup import lineage

# The packages whose names are followed, with the roots that those names have here.
FOLLOWED = {"tensorflow": "tf", "keras": "keras", "tf_keras": "tf_keras", "tf_slim": "tf_slim"}
FOLLOWED |= {
    name: name for name in ("tensorflow_addons", "tensorflow_hub", "tensorflow_probability", "tensorflow_text")
}
MODEL, LAYER = "tf.keras.Model", "tf.keras.layers.Layer"


class TensorFlowName(NamedTuple):
    name: str  # From one of the roots.
    imported: int = 0  # How many of its parts an import statement spelt.


class ThirdPartyName(NamedTuple):
    """A name of another package, such as `numpy.float` or `builtins.getattr`."""

    name: str


class UserDefinition(NamedTuple):
    """A module, a class or a function of the user's."""

    module: Module
    scope: int


class Object(NamedTuple):
    cls: str  # As the code names it. For an object of the user's own class, the base; empty if that is not known.
    member: str | None = None
    own: UserDefinition | None = None
    is_guess: bool = False  # It may be something else as well. That is enough for a finding, but not for an edit.


class StringValue(NamedTuple):
    ending: str
    is_whole: bool


class Symbolic(NamedTuple):
    """A Keras `Input`, or what layers made of it."""

    kind: str = "symbolic"


class Logs(NamedTuple):
    """The values that `fit` logged, by their names."""

    kind: str = "logs"


class InferredTensor(NamedTuple):
    """What an op gave, with the step of that call."""

    module: Module
    at: StepRef


class VersionDependent(NamedTuple):
    """A value that depends on what is installed, with the step that computes it."""

    module: Module
    at: StepRef


Value = (
    TensorFlowName
    | ThirdPartyName
    | UserDefinition
    | Object
    | StringValue
    | Symbolic
    | Logs
    | InferredTensor
    | VersionDependent
    | None
)


def imported(dotted: str) -> TensorFlowName | None:
    root, dot, rest = dotted.partition(".")
    return TensorFlowName(FOLLOWED[root] + dot + rest, dotted.count(".") + 1) if root in FOLLOWED else None


def is_a(value: Value, base: str) -> bool:
    return isinstance(value, Object) and bool(value.cls) and base in lineage(value.cls)


def merge_values(values: list[Value]) -> Value:
    """Merges the possible values of an expression into one, or returns None if they conflict.

    A symbolic value wins; an object mixed with unknown values is marked as a guess.
    """
    known = [value for value in values if value is not None]
    if Symbolic() in known:
        return Symbolic()
    if not known or any(type(value) is not type(known[0]) for value in known):
        return None
    first, are_all_known = known[0], len(known) == len(values)
    if isinstance(first, TensorFlowName | ThirdPartyName):
        return first if are_all_known and len({value[:1] for value in known}) == 1 else None
    if isinstance(first, Object):
        return _agreed_object([value for value in known if isinstance(value, Object)], are_all_known)
    if isinstance(first, StringValue) and len(set(known)) > 1:
        return first._replace(is_whole=False) if are_all_known else None
    if isinstance(first, InferredTensor):
        return first if are_all_known else None
    return first if len(set(known)) == 1 else None


def _agreed_object(objects: list[Object], are_all_known: bool) -> Object | None:
    first = objects[0]
    is_guess = not are_all_known or any(one.is_guess for one in objects)
    if first.cls.endswith("Variable") and not are_all_known:
        return None  # The name of a variable is often given to what is computed from it.
    if len({one._replace(is_guess=False) for one in objects}) == 1:
        return first._replace(is_guess=is_guess)
    if all(not one.member and is_a(one, MODEL) for one in objects):
        return Object(first.cls.partition("keras")[0] + "keras.models.Model", is_guess=is_guess)
    return None
