"""One place where the code uses TensorFlow or Keras, under whatever name it gives them."""

from collections.abc import Sequence
from dataclasses import dataclass

from tfindex.asking.check.code.evaluation import Evaluation
from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.asking.check.code.values import Object, TensorFlowName, imported
from tfindex.common.porting.facts import CallShape
from tfindex.making.extract.facts import line_and_column
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import PythonStep


@dataclass(eq=False, slots=True)
class ApiUse:
    module: Module
    at: StepRef
    meant: TensorFlowName | Object
    name: str  # Whole. For a member, with its class.
    root: str  # What it is reached from: `tf` for `tf.nn.relu`, and the whole name for a variable that holds it.
    root_at: StepRef
    place: int  # Of its last name.
    written: str
    start: int  # The place of its first name.
    is_import: bool
    arguments: list[StepRef] | None  # Of its call.
    positional: list[StepRef]
    keywords: dict[str, StepRef]
    shape: CallShape | None

    @property
    def line(self) -> int:
        """The one that it starts on."""
        return line_and_column(self.start)[0]

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def kind(self) -> object:
        """Equal for uses that the history cannot tell apart."""
        return self.name, self.shape, self.is_import, self.is_named

    @property
    def is_named(self) -> bool:
        """Else it is a member of an object."""
        return isinstance(self.meant, TensorFlowName)

    @property
    def is_guess(self) -> bool:
        return isinstance(self.meant, Object) and self.meant.is_guess

    def argument(self, keyword: str, position: int | None = None) -> StepRef | None:
        """The step of its value."""
        if given := self.keywords.get(keyword):
            return self.module.operand(given)
        return None if position is None else next(iter(self.positional[position:]), None)


def use_at(evaluation: Evaluation, module: Module, at: StepRef) -> ApiUse | None:
    step, meant = module.step(at), evaluation.value(module, at)
    if isinstance(meant, TensorFlowName) and (
        step.kind != kinds.IMPORT or imported(step.text)
    ):  # Else a helper hands it on.
        name, root_at = meant.name, _root_of(evaluation, module, at)
        root = evaluation.value(module, root_at)
        assert isinstance(root, TensorFlowName)
        written, start = _written(module.scopes[at.scope], step)
    elif isinstance(meant, Object) and meant.member == step.text and step.kind == kinds.ATTRIBUTE:
        name, root_at = f"{meant.cls}.{meant.member}", at
        root, written, start = TensorFlowName(name), step.text, step.place
    else:
        return None
    arguments = module.operands(module.calls[at])[1:] if at in module.calls else None
    keywords = {module.step(one).text: one for one in arguments or () if module.step(one).kind == kinds.KEYWORD}
    positional = [one for one in arguments or () if module.step(one).kind != kinds.KEYWORD]
    return ApiUse(
        module=module,
        at=at,
        meant=meant,
        name=name,
        root=root.name,
        root_at=root_at,
        place=step.place,
        written=written,
        start=start,
        is_import=step.kind == kinds.IMPORT,
        arguments=arguments,
        positional=positional,
        keywords=keywords,
        shape=None if arguments is None else CallShape(len(positional), frozenset(keywords)),
    )


def _root_of(evaluation: Evaluation, module: Module, at: StepRef) -> StepRef:
    """Back through its attributes, and through `getattr`, for as long as they are TensorFlow's."""
    while (step := module.step(at)).kind in (kinds.ATTRIBUTE, kinds.CALL):
        holder = module.operand(at, 1 if step.kind == kinds.CALL else 0)
        if not isinstance(evaluation.value(module, holder), TensorFlowName):
            break
        at = holder
    return at


def _written(steps: Sequence[PythonStep], last: PythonStep) -> tuple[str, int]:
    """A dotted name as the script spells it, and the place of its first part."""
    if last.kind == kinds.CALL:
        return steps[last.operands[0]].name, last.place
    if last.kind == kinds.IMPORT:
        name = last.member or last.text
        return name, last.place - (len(name) - len(name.rpartition(".")[2]))
    parts = [last]
    while parts[-1].kind == kinds.ATTRIBUTE and steps[parts[-1].operands[0]].kind in (kinds.NAME, kinds.ATTRIBUTE):
        parts.append(steps[parts[-1].operands[0]])
    return ".".join(part.text for part in reversed(parts)), parts[-1].place
