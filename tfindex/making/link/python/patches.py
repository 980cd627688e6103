"""Applies what modules do to classes and to the API's modules at import time, such as adding operators."""

from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import MODULE, NameBinding, PythonStep
from tfindex.making.extract.python.spelling import SpelledCall, call_at, string_at
from tfindex.making.link.python.program import CALLABLE_KINDS, PythonFile, PythonProgram, ResolvedObject

BINARY_OPERATOR_HELPERS = frozenset({"override_binary_operator_helper", "_OverrideBinaryOperatorHelper"})
# The functions that such a helper defines, for `x + y`, for its reflection, and for sparse tensors.
FORWARD, REFLECTED, SPARSE = "binary_op_wrapper", "r_binary_op_wrapper", "binary_op_wrapper_sparse"
TENSOR_CLASSES = ("tensorflow.python.framework.tensor", "tensorflow.python.framework.ops")
# A class that calls this takes over Tensor's operators, but for the ones below.
OPERATOR_COPIER = "_OverloadAllOperators"
UNCOPIED_OPERATORS = ("__eq__", "__ne__", "__round__")
TENSORBOARD_SUMMARY = "tensorboard.summary._tf.summary"
OWN_SUMMARY_MODULES = ("tensorflow._api.v2.summary", "tensorflow._api.v1.compat.v2.summary")
VARIABLE_SLICERS = ("_slice_helper_var", "_SliceHelperVar")


def apply_patches(program: PythonProgram) -> None:
    tensor = next(filter(None, (program.attribute(module, "Tensor") for module in TENSOR_CLASSES)), None)
    _merge_summary_modules(program)
    copiers = []
    for file, binding in program.module_statements():
        if binding.name:
            head, _, name = binding.name.rpartition(".")
            owner = program.resolve(head, file.first_id)
            is_own_api = (
                isinstance(owner, str) and program.resolve(head.partition(".")[0], file.first_id) == file.module
            )
            if (
                owner
                and program.kind(owner) in ("class", "module")
                and name not in ("__doc__", "__module__", "__path__")
            ):
                value = program.evaluate(file.first_id, binding.value, binding.line)
                if is_own_api or (program.kind(value) == "function" if isinstance(owner, str) else value):
                    program.patch(owner.id if isinstance(owner, ResolvedObject) else owner, name, value)
        elif (call := call_at(file.facts.definitions[MODULE].steps, binding.value)) and isinstance(
            tensor, ResolvedObject
        ):
            if call.name in BINARY_OPERATOR_HELPERS:
                _add_binary_operator(program, file, call, binding.line, tensor)
            elif call.name == OPERATOR_COPIER:
                copiers.append(program.evaluate(file.first_id, call.callee, binding.line))
    for copier in copiers:
        if isinstance(copier, ResolvedObject) and isinstance(tensor, ResolvedObject):
            _copy_operators(program, tensor.id, program.parent(copier.id))


def _merge_summary_modules(program: PythonProgram) -> None:
    """Up to 2.15, `tf.summary` is TensorBoard's module, which copies TensorFlow's own names into itself."""
    own = next((module for module in OWN_SUMMARY_MODULES if module in program.modules), None)
    if own and (file := program.modules.get(TENSORBOARD_SUMMARY)):
        step = file.facts.definitions[MODULE].add_step(PythonStep(kinds.IMPORT, own, member="*"))
        program.bindings[file.first_id].setdefault("*", []).append(NameBinding(MODULE, "*", step, 0))


def _add_binary_operator(
    program: PythonProgram, file: PythonFile, call: SpelledCall, line: int, tensor: ResolvedObject
) -> None:
    given, named, cls, *_ = (*call.arguments, 0, 0, 0)
    helper, function, owner = (program.evaluate(file.first_id, step, line) for step in (call.callee, given, cls))
    name = string_at(file.facts.definitions[MODULE].steps, named)
    owner = owner if isinstance(owner, ResolvedObject) else tensor
    if not (isinstance(helper, ResolvedObject) and isinstance(function, ResolvedObject) and name):
        return
    for prefix, wrapper in [("", FORWARD), ("r", REFLECTED)] if owner == tensor else [("", SPARSE)]:
        if isinstance(made := program.lookup(helper.id, wrapper), ResolvedObject):
            program.patch(owner.id, f"__{prefix}{name}__", made._replace(bound=(function.id,)))


def _copy_operators(program: PythonProgram, tensor: int, copier: int) -> None:
    for name, value in list(program.patches[tensor].items()):
        if name.startswith("__") and name not in UNCOPIED_OPERATORS and program.kind(value) in CALLABLE_KINDS:
            program.patch(copier, name, value)
    for symbol_id, definition in program.definitions.items():
        if definition.name in VARIABLE_SLICERS:
            program.patch(copier, "__getitem__", ResolvedObject(symbol_id))
