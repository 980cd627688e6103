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
    problem = (
        f"The model needs version {found[2]} of {name}, but the interpreter does not have that version. It may be too "
        "old."
    )
    if newest := next(iter(reader.column("SELECT max_version FROM lite_ops WHERE name = ?", name)), None):
        problem += f" The interpreter in TensorFlow {reader.version} supports up to version {newest}."
    cure = (
        "Upgrade the interpreter (the Lite or LiteRT library of the app), or convert the model with an older "
        "TensorFlow. If the program has its own list of ops (for example, on a microcontroller), add this op to its "
        "resolver."
    )
    return ErrorAdvice("lite-op-version", problem, cure)


@REASONS.on(r"SelectTensorFlowop\(s\),includedinthegivenmodel", r"RegularTensorFlowopsarenotsupportedbythisinterpreter")
def _needs_flex(found: re.Match[str], case: Case) -> ErrorAdvice:
    named = re.search(r"(?:\(|op:\s*)Flex([A-Z]\w*)", case.error.traceback)
    held = f"the TensorFlow op {named[1]}" if named else "regular TensorFlow ops"
    return ErrorAdvice(
        "lite-flex-op",
        f"The model contains {held}, but this interpreter has no Flex delegate to run such ops.",
        "On Android, add the dependency org.tensorflow:tensorflow-lite-select-tf-ops. In Python, use "
        "tf.lite.Interpreter from the full tensorflow package, version 2.19 or older. Or write the model without "
        "such ops, and convert it with only builtin ops.",
        ops=[named[1]] if named and case.reader.has_op(named[1]) else [],
    )


@REASONS.on(r"unresolvedcustomop:")
def _custom(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    named = re.search(r"custom\s+op:\s*([\w-]+)", case.error.traceback)
    name = named[1] if named else "That"
    if name.startswith("Flex"):
        return _needs_flex(found, case)
    if case.reader.has_op(name):
        problem = (
            f"{name} is a TensorFlow op, not a builtin Lite op. allow_custom_ops kept it in the model, but it has no "
            "kernel."
        )
        cure = "Write the model without this op. Or convert without allow_custom_ops, and use an interpreter with Flex:"
        return ErrorAdvice("lite-own-op-as-custom", problem, cure, commands=[KEEP_OWN_OPS], ops=[name])
    cure = (
        "The program must register the op's kernel with AddCustom, or load the delegate that the model was compiled "
        "for."
    )
    if name == "edgetpu-custom-op":
        cure = (
            "The model was compiled for the Edge TPU. Pass the interpreter "
            'experimental_delegates=[load_delegate("libedgetpu.so.1")], or use the model from before it was '
            "compiled."
        )
    return ErrorAdvice("lite-custom-op", f"{name} is not a builtin op.", cure)


@REASONS.on(UNSUPPORTED)
def _unsupported(found: re.Match[str], case: Case) -> ErrorAdvice:
    names = [name for name in dict.fromkeys(re.findall(UNSUPPORTED, case.error.whole)) if case.reader.has_op(name)]
    listed = (op for op in (read_op(case.reader, name) for name in names) if op.flex is not None)
    return ErrorAdvice(
        "lite-no-builtin",
        f"The converter has no builtin op for {', '.join(names) or found[1]} with these inputs.",
        "Write the model without this op. Or let the converter keep the TensorFlow op. Then you need an interpreter "
        "with the Flex delegate:",
        details={op.name: f"{'on' if op.flex else 'not on'} the Flex delegate's allow-list" for op in listed},
        commands=[KEEP_OWN_OPS],
        ops=names,
    )
