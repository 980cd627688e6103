"""An op that Lite's converter or interpreter lacks."""

import re

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.table import PatternRegistry
from tfindex.asking.query.ops.definitions import read_op

UNSUPPORTED = r"'tf\.(\w+)'opisneitheracustomopnoraflexop"
KEEP_OWN_OPS = "converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]"
REASONS = PatternRegistry()


@REASONS.on(r"findopforbuiltinopcode'(\w+)'version'(\d{1,5})'")
def _version(found: re.Match[str], case: Case) -> ErrorAdvice:
    name, reader = found[1], case.reader
    problem = f"The model needs version {found[2]} of {name}, and the interpreter lacks it, as an older one does."
    if newest := next(iter(reader.column("SELECT max_version FROM lite_ops WHERE name = ?", name)), None):
        problem += f" That of TensorFlow {reader.version} takes it up to version {newest}."
    cure = (
        "Upgrade the interpreter (the Lite or LiteRT library of the app), or convert the model with an older "
        "TensorFlow. If the program lists its ops itself, as on a microcontroller, add this one to its resolver."
    )
    return ErrorAdvice("lite-op-version", problem, cure)


@REASONS.on(r"SelectTensorFlowop\(s\),includedinthegivenmodel", r"RegularTensorFlowopsarenotsupportedbythisinterpreter")
def _needs_flex(found: re.Match[str], case: Case) -> ErrorAdvice:
    named = re.search(r"(?:\(|op:\s*)Flex([A-Z]\w*)", case.error.traceback)
    held = f"TensorFlow's own op {named[1]}" if named else "ops of TensorFlow itself"
    return ErrorAdvice(
        "lite-flex-op",
        f"The model holds {held}, and this interpreter has no Flex delegate to run such ops.",
        "On Android, add the dependency org.tensorflow:tensorflow-lite-select-tf-ops. In Python, use "
        "tf.lite.Interpreter of the full tensorflow package up to 2.19. Or write the model without such ops, and "
        "convert it with builtin ops alone.",
        ops=[named[1]] if named and case.reader.has_op(named[1]) else [],
    )


@REASONS.on(r"unresolvedcustomop:")
def _custom(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    named = re.search(r"custom\s+op:\s*([\w-]+)", case.error.traceback)
    name = named[1] if named else "That"
    if name.startswith("Flex"):
        return _needs_flex(found, case)
    if case.reader.has_op(name):
        problem = f"{name} is TensorFlow's own op and no builtin one. allow_custom_ops let it through, with no kernel."
        cure = "Write the model without it. Or convert without allow_custom_ops, for an interpreter with Flex:"
        return ErrorAdvice("lite-own-op-as-custom", problem, cure, commands=[KEEP_OWN_OPS], ops=[name])
    cure = "The program must register its kernel with AddCustom, or load the delegate that the model was compiled for."
    if name == "edgetpu-custom-op":
        cure = (
            "The model was compiled for the Edge TPU. Pass the interpreter "
            'experimental_delegates=[load_delegate("libedgetpu.so.1")], or use the model from before that step.'
        )
    return ErrorAdvice("lite-custom-op", f"{name} is not a builtin op.", cure)


@REASONS.on(UNSUPPORTED)
def _unsupported(found: re.Match[str], case: Case) -> ErrorAdvice:
    names = [name for name in dict.fromkeys(re.findall(UNSUPPORTED, case.error.whole)) if case.reader.has_op(name)]
    listed = (op for op in (read_op(case.reader, name) for name in names) if op.flex is not None)
    return ErrorAdvice(
        "lite-no-builtin",
        f"The converter has no builtin op for {', '.join(names) or found[1]} with these inputs.",
        "Write the model without it. Or let the converter keep TensorFlow's own op, which needs an interpreter with "
        "the Flex delegate:",
        details={op.name: f"{'on' if op.flex else 'not on'} the Flex delegate's allow-list" for op in listed},
        commands=[KEEP_OWN_OPS],
        ops=names,
    )
