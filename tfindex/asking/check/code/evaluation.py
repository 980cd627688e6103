"""Gives the steps of the user's code their values, through the project's own functions, classes and modules."""

import builtins
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.asking.check.code.project import Project
from tfindex.asking.check.code.values import (
    MODEL,
    InferredTensor,
    Logs,
    Object,
    StringValue,
    Symbolic,
    TensorFlowName,
    ThirdPartyName,
    UserDefinition,
    Value,
    VersionDependent,
    imported,
    is_a,
    merge_values,
)
from tfindex.common.history.names import names_for
from tfindex.common.history.twins import entry_in
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import MODULE, PythonStep

# Functions that give an object of a public class, with that class. `\1` is the package's `keras`.
MAKERS = (
    (re.compile(r"(.*keras)\.((models|saving)\.(load_model|model_from_\w+|clone_model))"), r"\1.models.Model"),
    (re.compile(r"(.*keras)\.applications(\.\w+)?\.[A-Z]\w+"), r"\1.models.Model"),
    (re.compile(r"(.*\.data\.Dataset)\.(from_\w+|range|zip|list_files)"), r"\1"),
)
INPUT = re.compile(r".*keras\.(\w+\.)*Input")
KEEP_THEIR_CLASS = frozenset({"map", "batch", "shuffle", "repeat", "prefetch", "cache", "take", "skip", "filter"})
SYMBOLIC_MEMBERS = frozenset({"input", "output", "inputs", "outputs"})
# Only a Keras model has these methods, or takes these arguments in its `fit` and `compile`.
KERAS_ONLY_METHODS = frozenset({"fit_generator", "evaluate_generator", "predict_generator", "predict_classes"})
TELLTALE_KEYWORDS = {
    "fit": {"steps_per_epoch", "nb_epoch", "use_multiprocessing", "max_queue_size"},
    "compile": {"loss"},
}
PLACEHOLDER = re.compile(r".*(?:%[\d.]*[a-z]|\})", re.DOTALL)
TELLS_THE_RELEASE = re.compile(
    r".*\.(__(git_)?version__|(GIT_)?VERSION|_BACKEND|backend\.backend|keras\.version|executing_eagerly\w*|tf2\.enabled)"
    r"(\..*)?|sys\.version(_info)?(\..*)?|(.*\.)?six\.PY[23]|typing(_extensions)?\.TYPE_CHECKING"
    r"|platform\.python_version\w*"
)
ASK_FOR_A_NAME = frozenset(ThirdPartyName(f"builtins.{name}") for name in ("hasattr", "dir", "getattr"))
GETATTR, NUMPY = ThirdPartyName("builtins.getattr"), ThirdPartyName("numpy")
IMPORT_BY_NAME = (ThirdPartyName("importlib.import_module"), ThirdPartyName("builtins.__import__"))
ARITHMETIC = ("+", "-", "*", "/", "**", "@", "[]", "[:]")
COMPUTED = frozenset({kinds.CALL, kinds.ATTRIBUTE, kinds.OPERATOR, kinds.CHOICE, kinds.ITEMS, kinds.ELEMENT})
MAX_DEPTH, MAX_CALLERS = 100, 12


class Evaluation:
    """`is_skipped` tells the steps that the installed release does not get through."""

    def __init__(self, project: Project, modules: list[Module], is_skipped: Callable[[Module, StepRef], bool]) -> None:
        self.project = project
        self.modules = modules
        self.is_skipped = is_skipped
        self.depth = 0
        self._values: dict[Module, dict[StepRef, Value]] = {module: {} for module in modules}
        self._patched: set[str] = set()  # By the code itself, as in `tf.gfile = tf.io.gfile`.
        self.global_name = cache(self._global_name)
        self.own_member = cache(self._own_member)
        self.base_of = cache(self._base_of)
        self.result_of = cache(self._result_of)
        self.stored = Counter(module.step(at).text for module in modules for at in module.stores)
        by_setattr = ((one, one.operands(at)) for one in modules for at in one.calls_by_name.get("setattr", ()))
        self.stored.update(module.step(call[2]).text for module, call in by_setattr if call[2:])

    def register_monkey_patches(self) -> None:
        """Call it once, before any other question."""
        self._patched = set(self._patches())
        if self._patched:
            self._values = {module: {} for module in self.modules}

    def _patches(self) -> Iterator[str]:
        for module in self.modules:
            for at in module.stores:
                store = module.step(at)
                holder = StepRef(at.scope, store.operands[0])
                if not module.step(holder).is_self and isinstance(named := self.value(module, holder), TensorFlowName):
                    yield f"{named.name}.{store.text}"

    @cached_property
    def keras(self) -> str | None:
        """The name under which the code has Keras, if it does."""
        steps = (step for module in self.modules for scope in module.scopes for step in scope)
        spelt = {
            (step.kind, step.text, step.member) for step in steps if "keras" in step.text or step.member == "keras"
        }
        imports = [f"{text}.{member}".split(".") for kind, text, member in spelt if kind == kinds.IMPORT]
        for package in ("keras", "tf_keras"):
            if any(parts[0] == package for parts in imports):
                return package
        is_imported = any(parts[0] == "tensorflow" for parts in imports)
        return "tf.keras" if is_imported or (kinds.ATTRIBUTE, "keras", "") in spelt else None

    def value(self, module: Module, at: StepRef) -> Value:
        values = self._values[module]
        if at not in values:
            values[at] = None
            if self.depth < MAX_DEPTH:
                self.depth += 1
                step = module.step(at)
                values[at] = self._value(module, at, step) or self._by_release(module, at, step)
                self.depth -= 1
        return values[at]

    def operand(self, module: Module, at: StepRef, which: int = 0) -> Value:
        return self.value(module, StepRef(at.scope, module.step(at).operands[which]))

    def _value(self, module: Module, at: StepRef, step: PythonStep) -> Value:
        kind = step.kind
        if kind == kinds.NAME:
            value = self.operand(module, at) if step.operands else self.global_name(module, step.text)
            return merge_values([value, None]) if at in module.unsure else value
        if kind == kinds.ATTRIBUTE:
            return self._attribute(module, at, step.text)
        if kind == kinds.CALL:
            return self._call(module, at, step)
        if kind == kinds.IMPORT:
            return self._import(module, step.text, step.member)
        if kind == kinds.PARAMETER:
            return self._parameter(module, at, step)
        if kind in (kinds.STRING, kinds.SOME_STRING):
            return StringValue(step.text, is_whole=kind == kinds.STRING) if step.text else None
        if kind == kinds.DEFINED:
            return UserDefinition(module, step.definition)
        if kind == kinds.OUTER:
            return self.value(module, StepRef(step.definition, step.position))
        if kind in (kinds.KEYWORD, kinds.STORE):
            return self.operand(module, at, -1)
        if kind == kinds.CHOICE:
            return self._either(module, [StepRef(at.scope, position) for position in step.operands[1:]])
        if kind == kinds.ENTERED and isinstance(entered := self.operand(module, at), Object):
            return entered if entered.cls.endswith("Session") else None
        if kind == kinds.OPERATOR:
            return self._operator(module, at, step)
        is_collection = kind == kinds.ELEMENT or (kind == kinds.ITEMS and step.text != "lambda")
        return Symbolic() if is_collection and self.has_symbolic(module, at.scope, step.operands) else None

    def _by_release(self, module: Module, at: StepRef, step: PythonStep) -> VersionDependent | None:
        if step.kind not in COMPUTED or (step.kind == kinds.ITEMS and step.text == "lambda"):
            return None
        values = [self.value(module, operand) for operand in module.operands(at)]
        if step.kind == kinds.CHOICE:
            values = values[:1]
        asks = (
            step.kind == kinds.CALL
            and values[0] in ASK_FOR_A_NAME
            and values[1:]
            and (isinstance(values[1], TensorFlowName) or values[1] == NUMPY)
        )
        is_a_test = asks and (values[0] != GETATTR or len(values) > 3)
        return VersionDependent(module, at) if is_a_test or any(map(depends_on_the_release, values)) else None

    def has_symbolic(self, module: Module, scope: int, positions: tuple[int, ...]) -> bool:
        return bool(self.keras) and any(type(self.value(module, StepRef(scope, one))) is Symbolic for one in positions)

    def _either(self, module: Module, choices: list[StepRef]) -> Value:
        """A constant among them is a placeholder, as in `self.model = None`."""
        value = merge_values([self.value(module, at) for at in choices if module.step(at).kind != kinds.LITERAL])
        if value is None and len(choices) > 1:
            taken = [at for at in choices if not self.is_skipped(module, at)]
            if len(taken) == 1:
                is_a_flag = module.step(taken[0]).kind == kinds.LITERAL
                return VersionDependent(module, taken[0]) if is_a_flag else self.value(module, taken[0])
        return value

    def _import(self, module: Module, name: str, member: str) -> Value:
        whole = f"{name}{'' if name.endswith('.') else '.'}{member}" if member else name
        if own := self._own_module(module, whole):
            return UserDefinition(own, MODULE)
        holder = self._own_module(module, name) if member else None
        return self.global_name(holder, member) if holder else imported(whole) or ThirdPartyName(whole)

    def _own_module(self, importer: Module, name: str) -> Module | None:
        module = self.project.module_for(importer, name)
        return module if module in self._values else None

    def _global_name(self, module: Module, name: str) -> Value:
        if name in module.facts.assigned:
            return self._either(module, [StepRef(MODULE, position) for position in module.facts.assigned[name]])
        for star in reversed(module.stars) if self.depth < MAX_DEPTH else ():
            if own := self._own_module(module, star.text):
                self.depth += MAX_DEPTH // 10
                found = self.global_name(own, name)
                self.depth -= MAX_DEPTH // 10
            else:
                found = _resolve_star_import(imported(star.text), name)
            if found and found != ThirdPartyName(f"builtins.{name}"):
                return found
        may_be_a_builtin = hasattr(builtins, name) or all(imported(star.text) for star in module.stars)
        return ThirdPartyName(f"builtins.{name}") if may_be_a_builtin else None

    def _attribute(self, module: Module, at: StepRef, name: str) -> Value:
        holder = self.operand(module, at)
        if isinstance(holder, TensorFlowName):
            whole = f"{holder.name}.{name}"
            return None if whole in self._patched else TensorFlowName(whole, holder.imported)
        if isinstance(holder, ThirdPartyName) and not holder.name.startswith("builtins."):
            return ThirdPartyName(f"{holder.name}.{name}")
        if isinstance(holder, UserDefinition):
            found = self.global_name(holder.module, name) if holder.scope == MODULE else None
            return None if found == ThirdPartyName(f"builtins.{name}") else found
        if name == "history" and self.keras and self._may_be_a_history(module, module.operand(at), holder):
            return Logs()
        if isinstance(holder, Object) and holder.own and not holder.member and self._defines(holder.own, name):
            return self.own_member(holder.own, name)
        if name in SYMBOLIC_MEMBERS and at not in module.holders and self._is_part_of_a_model(module, at, holder):
            return Symbolic()
        if name == "optimizer" and isinstance(holder, Object) and not holder.member and is_a(holder, MODEL):
            return Object(holder.cls.partition("keras")[0] + "keras.optimizers.Optimizer")
        if isinstance(holder, Object):
            return None if holder.member or not holder.cls or name in self.stored else holder._replace(member=name)
        is_a_model = (holder is None or isinstance(holder, ThirdPartyName)) and self._is_keras_only_call(
            module, at, name
        )
        return Object(f"{self.keras}.models.Model", name, is_guess=True) if is_a_model else None

    def _may_be_a_history(self, module: Module, at: StepRef, value: Value) -> bool:
        """What `fit` gives, or keeps in the model."""
        if isinstance(value, Object):
            return value.cls.endswith(".History")
        return not isinstance(value, UserDefinition) and "history" not in self.stored and not module.step(at).is_self

    def _is_part_of_a_model(self, module: Module, at: StepRef, holder: Value) -> bool:
        """`model.output`, `model.layers[2].output` or `model.get_layer("a").output`."""
        inner = StepRef(at.scope, module.step(at).operands[0])
        if module.step(inner).kind in (kinds.CALL, kinds.OPERATOR) and holder is None:
            holder = self.operand(module, inner)
        return is_a(holder, MODEL)

    def _is_keras_only_call(self, module: Module, at: StepRef, name: str) -> bool:
        if name not in KERAS_ONLY_METHODS and name not in TELLTALE_KEYWORDS:
            return False
        if (
            not self.keras
            or at not in module.calls
            or any(name in own for m in self.modules for own in m.members.values())
        ):
            return False
        arguments = (module.scopes[at.scope][one] for one in module.step(module.calls[at]).operands[1:])
        return name in KERAS_ONLY_METHODS or any(
            a.kind == kinds.KEYWORD and a.text in TELLTALE_KEYWORDS[name] for a in arguments
        )

    def classes_of(self, cls: UserDefinition) -> list[UserDefinition]:
        """With its bases among the user's own."""
        classes = [cls]
        for one in classes:
            classes += [base for base in self._bases(one) if isinstance(base, UserDefinition) and base not in classes]
        return classes

    def _bases(self, cls: UserDefinition) -> list[Value]:
        definition = cls.module.facts.definitions[cls.scope]
        return [self.value(cls.module, StepRef(definition.parent, base)) for base in definition.bases]

    def _base_of(self, cls: UserDefinition) -> str:
        """The one class of TensorFlow's that it derives from, if it derives from nothing unknown."""
        bases = [
            base for one in self.classes_of(cls) for base in self._bases(one) if not isinstance(base, UserDefinition)
        ]
        return bases[0].name if len(bases) == 1 and isinstance(bases[0], TensorFlowName) else ""

    def has_foreign_base(self, cls: UserDefinition) -> bool:
        bases = (base for one in self.classes_of(cls) for base in self._bases(one))
        return any(not isinstance(base, UserDefinition) and base != ThirdPartyName("builtins.object") for base in bases)

    def _defines(self, cls: UserDefinition, name: str) -> bool:
        return any(
            name in one.module.members[one.scope] or (one.scope, name) in one.module.attributes
            for one in self.classes_of(cls)
        )

    def _own_member(self, cls: UserDefinition, name: str) -> Value:
        for module, scope in self.classes_of(cls):
            if stores := module.attributes.get((scope, name)):
                value = self._either(module, [module.operand(at, 1) for at in stores])
                may_be_replaced = self.stored[name] > len(stores) and not self._is_the_same_everywhere(name, value)
                return None if isinstance(value, TensorFlowName) and may_be_replaced else value
            if member := module.members[scope].get(name):
                is_property = module.facts.definitions[member].kind == "property"
                return self.result_of(UserDefinition(module, member)) if is_property else UserDefinition(module, member)
        return None

    def _is_the_same_everywhere(self, attribute: str, value: Value) -> bool:
        stores = [(one, at) for one in self.modules for at in one.stores if one.step(at).text == attribute]
        return (
            len(stores) == self.stored[attribute]
            and isinstance(value, TensorFlowName)
            and all(self.value(module, at) == value for module, at in stores)
        )

    def _result_of(self, function: UserDefinition) -> Value:
        module, scope = function
        returns = (step for step in module.scopes[scope] if step.kind == kinds.RETURN and not step.text)
        result = self._either(module, [StepRef(scope, step.operands[0]) for step in returns])
        return None if isinstance(result, TensorFlowName) else result

    def _call(self, module: Module, at: StepRef, step: PythonStep) -> Value:
        callee, arguments = self.operand(module, at), step.operands[1:]
        if isinstance(callee, UserDefinition):
            is_class = callee.module.facts.definitions[callee.scope].kind == "class"
            return Object(self.base_of(callee), own=callee) if is_class else self.result_of(callee)
        if isinstance(callee, TensorFlowName) and (made := _call_result_type(callee.name)):
            return made
        if isinstance(callee, TensorFlowName) and is_an_op(callee.name):
            return InferredTensor(module, at)
        if callee == GETATTR or callee in IMPORT_BY_NAME:
            return self._by_name(module, at, callee)
        if isinstance(callee, Object) and callee.member:
            return Object(callee.cls) if callee.cls.endswith("Dataset") and callee.member in KEEP_THEIR_CLASS else None
        if isinstance(callee, Object) or (isinstance(callee, TensorFlowName) and ".layers." in callee.name):
            return Symbolic() if self.has_symbolic(module, at.scope, arguments) else None
        return self._text_from(module, at, step)

    def _by_name(self, module: Module, call: StepRef, callee: Value) -> Value:
        """`getattr(tf.nn, "relu")` and `import_module("tensorflow")`."""
        values = [self.value(module, at) for at in module.operands(call)[1:]]
        if not (values and isinstance(name := values[-1], StringValue) and name.is_whole):
            return None
        if callee != GETATTR:
            return self._import(module, name.ending, "") if len(values) == 1 else None
        holder = values[0]
        is_plain = len(values) == 2 and name.ending.isidentifier()
        return (
            TensorFlowName(f"{holder.name}.{name.ending}", holder.imported)
            if isinstance(holder, TensorFlowName) and is_plain
            else None
        )

    def _text_from(self, module: Module, at: StepRef, call: PythonStep) -> StringValue | None:
        """`os.path.join(folder, "a.h5")` and `"{}.h5".format(epoch)`."""
        callee = StepRef(at.scope, call.operands[0])
        if module.step(callee).kind != kinds.ATTRIBUTE or len(call.operands) < 2:
            return None
        holder = module.scopes[at.scope][module.step(callee).operands[0]]
        if module.step(callee).text == "join" and holder.name == "path":
            last = self.operand(module, at, -1)
            return StringValue(last.ending, is_whole=False) if isinstance(last, StringValue) else None
        return _after_placeholders(self.operand(module, callee)) if module.step(callee).text == "format" else None

    def _operator(self, module: Module, at: StepRef, step: PythonStep) -> Value:
        if step.text == ":":
            return self.operand(module, at)
        if step.text == "%" and (text := _after_placeholders(self.operand(module, at))):
            return text
        if step.text in ("+", "/") and isinstance(last := self.operand(module, at, -1), StringValue):
            first = self.operand(module, at)
            if isinstance(first, StringValue) and last.is_whole:
                return StringValue(first.ending + last.ending, first.is_whole)
            return StringValue(last.ending, is_whole=False)
        if step.text == "or" and isinstance(self.operand(module, at), Logs):
            return Logs()
        if step.text not in ARITHMETIC:
            return None
        if self.has_symbolic(module, at.scope, step.operands):
            return Symbolic()
        operands = module.operands(at)[:1] if step.text.startswith("[") else module.operands(at)
        return next((value for one in operands if isinstance(value := self.value(module, one), InferredTensor)), None)

    def _parameter(self, module: Module, at: StepRef, step: PythonStep) -> Value:
        function = module.facts.definitions[at.scope]
        is_method = module.facts.definitions[function.parent].kind == "class"
        if step.is_self and is_method:
            cls = UserDefinition(module, function.parent)
            return Object(self.base_of(cls), own=cls)
        if not self.keras or at.position not in function.parameters:
            return None
        if step.text == "logs" and is_method and function.name.startswith("on_"):
            return Logs()
        given = self.given_to(module, at)
        found = merge_values(
            [None if isinstance(value, TensorFlowName | ThirdPartyName | UserDefinition) else value for value in given]
        )
        if found is None and isinstance(default := self.operand(module, at), StringValue):
            found = default
        return found._replace(is_whole=False) if isinstance(found, StringValue) and len(given) != 1 else found

    def given_to(self, module: Module, parameter: StepRef) -> list[Value]:
        """What the calls that are known pass for it."""
        function = module.facts.definitions[parameter.scope]
        if parameter.position not in function.parameters:
            return []
        is_method = module.facts.definitions[function.parent].kind == "class"
        place, keyword = function.parameters.index(parameter.position) - is_method, module.step(parameter).text
        return [self._argument(*call, place, keyword) for call in self.callers_of(module, parameter.scope)]

    def callers_of(self, module: Module, scope: int) -> Iterator[tuple[Module, StepRef]]:
        function = module.facts.definitions[scope]
        called = UserDefinition(module, function.parent if function.name == "__init__" else scope)
        name = called.module.facts.definitions[called.scope].name
        calls = [(module, at) for module in self.modules for at in module.calls_by_name.get(name, ())[:MAX_CALLERS]]
        return ((module, at) for module, at in calls[:MAX_CALLERS] if self.operand(module, at) == called)

    def _argument(self, module: Module, call: StepRef, place: int, keyword: str) -> Value:
        for number, position in enumerate(module.step(call).operands[1:]):
            argument = module.scopes[call.scope][position]
            if argument.text == keyword if argument.kind == kinds.KEYWORD else number == place:
                return self.value(module, StepRef(call.scope, position))
        return None


def depends_on_the_release(value: Value) -> bool:
    if isinstance(value, TensorFlowName | ThirdPartyName):
        return _tells_the_release(value.name)
    return isinstance(value, VersionDependent)


@cache
def _tells_the_release(name: str) -> bool:
    return bool(TELLS_THE_RELEASE.fullmatch(name)) and not name.startswith("builtins.")


@cache
def is_an_op(name: str) -> bool:
    """Whether the name is a `tf.` function that returns a tensor, guessed from its having a `name=None` parameter."""
    entry = entry_in(name, -1) if name.startswith("tf.") else None
    is_other = any(part in name for part in (".keras.", ".data.", ".summary.", ".nest.", ".config."))
    return entry is not None and entry.kind == "function" and entry.defaults().get("name") == "None" and not is_other


def _resolve_star_import(module: TensorFlowName | None, name: str) -> TensorFlowName | None:
    whole = f"{module.name}.{name}" if module else ""
    return TensorFlowName(whole, module.imported) if module and names_for(whole).releases(whole) else None


@cache
def _call_result_type(name: str) -> Object | Symbolic | None:
    if INPUT.fullmatch(name):
        return Symbolic()
    for pattern, cls in MAKERS:
        if found := pattern.fullmatch(name):
            return Object(found.expand(cls))
    entry = entry_in(name, -1)
    return Object(name) if entry and entry.kind == "class" else None


def _after_placeholders(pattern: Value) -> StringValue | None:
    ending = PLACEHOLDER.sub("", pattern.ending) if isinstance(pattern, StringValue) else ""
    return StringValue(ending, is_whole=False) if ending else None
