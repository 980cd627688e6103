"""What Keras 2 took and Keras 3 does not, beyond names and keywords."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import LAYER, MODEL, Object, StringValue, TensorFlowName, is_a
from tfindex.asking.check.edits.editing import Editor
from tfindex.asking.check.faults import Fault, fault_at, fault_of, keyword_fault, mark_keras_2_only
from tfindex.asking.check.rules.rule import CodeRule, RuleInput
from tfindex.common.history.twins import entry_in
from tfindex.common.porting.facts import argument_facts, plain
from tfindex.common.porting.lookup import is_about
from tfindex.making.extract.python import facts as kinds

# These only look at a value, so they take a symbolic one.
TAKES_SYMBOLS = re.compile(r".*\.(nest\.\w+|is_tensor|name_scope|int_shape|ndim|dtype|is_keras_tensor|is_sparse)")
OF_KERAS = re.compile(r"(?<!\w)(tf_)?keras\.(?!backend\.)|tf\.(losses|metrics|optimizers|initializers)\.")
KERAS_BACKEND = re.compile(r"keras\.backend\.")
TRAINS = ("fit", "fit_generator", "train_on_batch")
WEIGHTS_ENDING = ".weights.h5"


def _of_calls(judge_call: Callable[[UserProgram, ApiUse], Fault | None], subject: RuleInput) -> Iterator[Fault]:
    program = subject.program
    for use in program.uses if _may_meet_keras_3(program) else ():
        if use.arguments is not None and not use.name.startswith("tf_keras.") and (fault := judge_call(program, use)):
            yield mark_keras_2_only(fault)


def _may_meet_keras_3(program: UserProgram) -> bool:
    return program.evaluation.keras == "keras" or not program.is_translated


def _keras_tensor_in_tf_op(program: UserProgram, use: ApiUse) -> Fault | None:
    is_op = use.name.startswith("tf.") or KERAS_BACKEND.match(use.name)
    is_loss = use.name.endswith(".add_loss")
    if not is_loss and not (is_op and isinstance(use.meant, TensorFlowName) and not OF_KERAS.search(use.name)):
        return None
    positions = tuple(at.position for at in use.arguments or ())
    if TAKES_SYMBOLS.fullmatch(use.name) or not program.evaluation.has_symbolic(use.module, use.at.scope, positions):
        return None
    if is_loss:
        return fault_of(
            use, "unusable", "Keras 3 does not accept a symbolic loss. Call add_loss inside a layer's call() method."
        )
    if use.name.endswith("backend.function"):
        return fault_of(use, "unusable", "Keras 3 has no keras.backend.function. Make a keras.Model of those tensors.")
    if (entry := entry_in(use.name, -1)) is None or entry.kind != "function":
        return None
    twin = "keras.ops." + re.sub(r"^concat$", "concatenate", use.name.rpartition(".")[2].removeprefix("reduce_"))
    instead = f"{twin} (its default axis may differ)" if entry_in(twin, -1) else "keras.ops"
    return fault_of(
        use,
        "unusable",
        f"{use.name} is given a Keras Input, or a layer's output for one. "
        f"Keras 3 does not allow that: use {instead} or put "
        "the call in a layer.",
    )


def _file_ending(program: UserProgram, use: ApiUse) -> Fault | None:
    facts = [fact for fact in argument_facts()["filepath"] if fact.old.endswith(use.name.rpartition(".")[2])]
    fact = next((fact for fact in facts if is_about(fact, use.name)), None)
    path = program.value(use, use.argument("filepath", 0)) if fact else None
    if fact is None or not isinstance(path, StringValue) or "zipped" in use.keywords or path.ending.startswith("hf://"):
        return None
    endings, weights_only = tuple(fact.new.split()), use.argument("save_weights_only")
    if weights_only and (flag := use.module.step(weights_only).text) != "False":
        endings = (WEIGHTS_ENDING,) if flag == "True" else (WEIGHTS_ENDING, *endings)
    is_cut_short = not path.is_whole and "." not in path.ending and any(e.endswith(path.ending) for e in endings)
    if path.ending.endswith(endings) or is_cut_short:
        return None
    shown = f'named "{path.ending}"' if path.is_whole else f'whose name ends in "{path.ending}"'
    verb = "read" if "load" in fact.old else "write"
    advice = f"It reads only {', '.join(endings)}." if verb == "read" else f"End the name with {endings[0]}."
    fault = fault_of(use, "argument", f"Keras 3 cannot {verb} a file {shown}. {advice} {plain(fact.advice)}".strip())
    fault.place, fault.written = use.place, use.written.rpartition(".")[2]
    fault.name = fault.written
    return fault


def _bare_shape(_: UserProgram, use: ApiUse) -> Fault | None:
    shape = use.argument("shape", 0) if use.name.endswith(".Input") else None
    if shape is None or use.module.step(shape).kind != kinds.LITERAL or not use.module.step(shape).text.isdecimal():
        return None

    def remedy(editor: Editor) -> None:
        editor.replace(editor.argument(use, "shape", 0).value, f"({use.module.step(shape).text},)")

    return keyword_fault(
        use, "shape", "Keras 3 does not accept a single number as a shape. Use a tuple with one element.", remedy
    )


def _bare_metric(_: UserProgram, use: ApiUse) -> Fault | None:
    metrics = use.argument("metrics") if use.name.endswith(".compile") else None
    if metrics is None or use.module.step(metrics).kind != kinds.STRING:
        return None
    message = "Keras 3 accepts the metrics only as a list."
    return keyword_fault(use, "metrics", message, lambda e: e.wrap(e.argument(use, "metrics").value, "[", "]"))


def _name_before_shape(_: UserProgram, use: ApiUse) -> Fault | None:
    first = next(iter(use.positional), None) if use.name.endswith(".add_weight") else None
    if first is None or use.module.step(first).kind not in (kinds.STRING, kinds.SOME_STRING):
        return None
    keywords = ["name", "shape", "initializer"] if "metrics" in use.name else ["name", "shape", "dtype", "initializer"]
    message = "The first argument of add_weight was the name, and is the shape in Keras 3. Pass both by keyword."
    return keyword_fault(use, "name", message, lambda editor: editor.name_arguments(use, keywords, 0))


def _variable_for_a_weight(_: UserProgram, use: ApiUse) -> Fault | None:
    if not (isinstance(use.meant, Object) and use.meant.member == "add_variable" and is_a(use.meant, LAYER)):
        return None
    is_named_first = any(use.module.step(at).kind in (kinds.STRING, kinds.SOME_STRING) for at in use.positional[:1])
    if not is_named_first and (use.argument("initializer", 1) or use.keywords.keys() & {"*", "**"}):
        return None
    return fault_of(use, "argument", "add_variable was another name of add_weight. Write add_weight(name=, shape=).")


def _slash_in_a_name(program: UserProgram, use: ApiUse) -> Fault | None:
    name = program.value(use, use.argument("name")) if "name" in use.keywords and "keras." in use.name else None
    if isinstance(name, StringValue) and "/" in name.ending and ".layers." in use.name:
        return keyword_fault(use, "name", 'Keras 3 allows no "/" in the name of a layer. Use "_".')
    return None


def _hub_layer(_: UserProgram, use: ApiUse) -> Fault | None:
    if use.name != "tensorflow_hub.KerasLayer":
        return None
    return fault_of(use, "unusable", "A Hub layer is a layer of Keras 2, and a Keras 3 model does not accept it.")


def _training_without_eager_execution(program: UserProgram, use: ApiUse) -> Fault | None:
    if not (isinstance(use.meant, Object) and use.meant.member in TRAINS and is_a(use.meant, MODEL)):
        return None
    if use.name.startswith("tf.python.keras"):
        return fault_of(use, "unusable", "TensorFlow's private copy of Keras cannot train. Import from tf.keras.")
    if program.runtime.is_graph_mode:
        return fault_of(use, "unusable", "Keras 3 cannot train while eager execution is disabled.")
    return None


def _flags_by_position(subject: RuleInput) -> Iterator[Fault]:
    """`self.block(x, training)`."""
    program = subject.program
    for module in program.modules if program.evaluation.keras and _may_meet_keras_3(program) else ():
        for callee, call in module.calls.items():
            steps = module.scopes[call.scope]
            flags = [steps[one] for one in module.step(call).operands[2:] if steps[one].kind == kinds.PARAMETER]
            if any(flag.text == "training" for flag in flags) and (named := module.step(callee)).name and named.place:
                layer = program.evaluation.value(module, callee)
                if isinstance(layer, Object) and not layer.member and is_a(layer, LAYER):
                    message = (
                        "When you call a layer, Keras 3 accepts only tensors as positional arguments. "
                        "Write training=training."
                    )
                    fault = fault_at(module, callee, "argument", message)
                    fault.name = "training"
                    yield mark_keras_2_only(fault)


def _shapes_as_objects(subject: RuleInput) -> Iterator[Fault]:
    """`x.shape.as_list()` and `x.get_shape()`."""
    program = subject.program
    for module in program.modules if program.evaluation.keras and _may_meet_keras_3(program) else ():
        for at in (at for at in module.calls if module.step(at).name in ("as_list", "get_shape")):
            step = holder = module.step(at)
            if step.text == "as_list" and step.kind == kinds.ATTRIBUTE:
                holder = module.scopes[at.scope][step.operands[0]]
            is_of_a_shape = holder.kind == kinds.ATTRIBUTE and (holder.text == "shape" or step.text == "get_shape")
            if is_of_a_shape and program.evaluation.has_symbolic(module, at.scope, holder.operands):
                message = "The shape of a Keras tensor is a plain tuple in Keras 3. Write list(x.shape)."
                yield mark_keras_2_only(fault_at(module, at, "missing", message))


def _on_calls(name: str, summary: str, judge_call: Callable[[UserProgram, ApiUse], Fault | None]) -> CodeRule:
    return CodeRule(name, summary, partial(_of_calls, judge_call))


RULES = (
    _on_calls("symbolic-tensor", "A function of TensorFlow's is given a Keras `Input`.", _keras_tensor_in_tf_op),
    _on_calls("file-ending", "A file name that Keras 3 refuses to save to or load from.", _file_ending),
    _on_calls("bare-shape", "A number where a shape is wanted.", _bare_shape),
    _on_calls("bare-metric", "One metric that is not in a list.", _bare_metric),
    _on_calls("weight-name", "`add_weight` is given the name first.", _name_before_shape),
    _on_calls("add-variable", "`add_variable` is called as `add_weight` was.", _variable_for_a_weight),
    _on_calls("slash-in-name", "The name of a layer holds a slash.", _slash_in_a_name),
    _on_calls("hub-layer", "A TensorFlow Hub layer in Keras 3.", _hub_layer),
    _on_calls(
        "cannot-train", "`fit` in graph mode, or in TensorFlow's private Keras.", _training_without_eager_execution
    ),
    CodeRule("positional-training", "A layer is given `training` by position.", _flags_by_position),
    CodeRule("tuple-shape", "`as_list` or `get_shape` on a Keras tensor.", _shapes_as_objects),
)
