"""An op that lacks a kernel, a dtype or a gradient, or is not there. The index has the answers."""

import re

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.table import PatternRegistry
from tfindex.asking.query.ops.definitions import read_gradients, read_op
from tfindex.asking.query.ops.kernels import MAIN_DEVICES, Kernels
from tfindex.asking.query.ops.support import support_of
from tfindex.asking.query.since import releases_with
from tfindex.common import dtypes
from tfindex.common.grades import Grade
from tfindex.common.gradients import Registry
from tfindex.common.history.names import OPS

REASONS = PatternRegistry()


@REASONS.on(
    r"Noregistered'(?P<op>\w+)'OpKernelfor'?(?P<device>[A-Z_]+)'?devices",
    r"NoOpKernelwasregisteredtosupportOp'(?P<op>\w+)'",
    r"Couldnotfind(?:valid)?devicefornode",
)
def _no_kernel(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    name, device = found.groupdict().get("op") or next(iter(case.ops), ""), found.groupdict().get("device")
    if not case.reader.has_op(name):
        return None
    kernels = Kernels(case.reader, name)
    given = re.search(rf"[\[,:]{re.escape(kernels.attr or 'T')}=(DT_[A-Z\d_]+)", case.error.whole)
    dtype = dtypes.python_name(given[1]) if given else None
    support, usable = support_of(kernels, device, dtype), kernels.dtypes_on(device or "CPU")
    if support.supported is not False:
        return None
    if device and device.startswith("XLA"):
        advice = ErrorAdvice(
            "no-xla-kernel", "", "Move the op out of the compiled function, or pass jit_compile=False."
        )
    elif dtype and usable:
        advice = ErrorAdvice("no-kernel-for-dtype", "", _cast("x", dtype, usable))
    else:
        return None
    advice.problem, advice.ops = f"{support.reason}.", [name]
    advice.doubt = case.other_release or (
        None if support.certainty is Grade.KNOWN else "This is based on the source code."
    )
    for other in MAIN_DEVICES:
        is_listed = kernels.on(other) and not kernels.is_unknown(other)
        taken = " ".join(kernels.dtypes_on(other) or ["any dtype"]) if is_listed else kernels.absence(other)
        advice.details[other] = taken
    return advice


@REASONS.on(
    r"Valueforattr'(\w+)'of(\w+?)isnotinthelist",
    r"parameter'(\w+)'hasDataType(\w+?)notinlistofallowedvalues",
    r"DataType(?P<dtype>\w+?)forattr'(?P<attr>\w+)'notinlistofallowedvalues",
)
def _not_allowed(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    """The message names an attr or an input. It is not always the op's data: it may be the indices."""
    named, written = (found["attr"], found["dtype"]) if found.groupdict() else found.groups()
    dtype = dtypes.python_name(written)
    for op in (read_op(case.reader, name) for name in case.ops[:1]):
        inputs = [one for one in op.inputs if one.name == named or named in one.type.split()]
        for attr in op.attrs:
            if attr.allowed and inputs and attr.name in inputs[0].type.split() and dtype not in attr.allowed:
                allowed = sorted(attr.allowed, key=dtypes.display_order)
                problem = f"{op.name} does not allow {dtype} for {inputs[0].name}. It accepts {' '.join(allowed)}."
                return ErrorAdvice("dtype-not-allowed", problem, _cast(inputs[0].name, dtype, allowed))
    if listed := re.search(r"allowed values: (\w[\w, ]*)", case.error.message.text):
        allowed = [dtypes.python_name(one) for one in listed[1].split(",") if one.strip()]
        return ErrorAdvice(
            "dtype-not-allowed", f"{named} is {dtype}, which is not allowed there.", _cast(named, dtype, allowed)
        )
    return None


def _cast(argument: str, dtype: str, usable: list[str]) -> str:
    target = next((dtype for dtype in ("float32", "int32") if dtype in usable), usable[0])
    whole = (
        " For a size, divide with // instead of /."
        if argument in ("shape", "size") or usable == ["int32", "int64"]
        else ""
    )
    value = argument if argument.islower() else "x"  # T is an attr, and no input.
    if dtype == "string":
        return f"Convert the text to numbers first: tf.strings.to_number({value}, tf.{target})."
    if "complex" in dtype:
        return f"Pass the part that you need: tf.math.real({value}), tf.math.imag({value}) or tf.abs({value})."
    return f"Cast the input first: tf.cast({value}, tf.{target}).{whole}"


@REASONS.on(r"Nogradientdefinedforop:(\w+)")
def _no_gradient_in_cpp(found: re.Match[str], case: Case) -> ErrorAdvice:
    """Only the C and C++ APIs word it so."""
    name = found[1]
    gradients = read_gradients(case.reader, name)
    details = {
        f"for {one.registry.read_by}": f"{one.function}, at {one.location}"
        for one in gradients
        if one.function and one.registry
    }
    is_here = any(one.registry is Registry.CPP_API and one.function for one in gradients)
    upgrade = (
        f"TensorFlow {case.reader.version} has this gradient, so upgrade the library. Or write" if is_here else "Write"
    )
    return ErrorAdvice(
        "no-cpp-gradient",
        "The C and C++ APIs use only gradients registered with REGISTER_GRADIENT_OP. They never use Python "
        f"gradients. Your TensorFlow library has no gradient for {name}.",
        f"{upgrade} the op using other ops that have a gradient. Or register a gradient with REGISTER_GRADIENT_OP. Or "
        "compute the gradient in Python, and export that graph.",
        details=details,
        ops=[name],
    )


@REASONS.on(r"Nogradientdefinedforoperation.{0,500}?\(optype:(\w+)", r"gradientregistryhasnoentryfor:(\w+)")
def _no_gradient(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    # With no white space, the name runs on into the next line.
    words = (word for word in re.findall(r"\w+", case.error.message.text) if found[1].startswith(word))
    name, reader = max(words, key=len, default=found[1]), case.reader
    gradient = next((one for one in read_gradients(reader, name) if one.language == "python" and one.function), None)
    if gradient and case.origin.installed and not case.other_release:
        return None  # Then gradient_override_map has asked for another.
    if gradient:
        return ErrorAdvice(
            "gradient-is-newer",
            f"TensorFlow {reader.version} has a gradient for {name}, but your version does not.",
            "Upgrade TensorFlow. Or give the op a gradient with tf.custom_gradient.",
            details={gradient.function or "": str(gradient.location)},
            ops=[name],
        )
    if not reader.has_op(name):
        problem = f"{name} is not an op of TensorFlow {reader.version}, and no gradient is registered for it."
        cure = (
            "Import the module that registers its gradient, or write a gradient function with "
            f'@tf.RegisterGradient("{name}").'
        )
        return ErrorAdvice("no-gradient-of-custom-op", problem, cure)
    cure = "Give the op a gradient with tf.custom_gradient, or exclude the op from the gradient with tf.stop_gradient."
    return ErrorAdvice("no-gradient", f"{name} has no gradient in TensorFlow {reader.version}.", cure, ops=[name])


@REASONS.on(r"^KeyError:u?'([A-Z]\w+)'$")
def _not_in_an_old_importer(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    """Up to 1.15, the importer looks an op up in a dictionary. With no frames, only an op's very own name tells."""
    frames = case.error.frames
    is_the_importers = frames[-1].path.endswith("/importer.py") if frames else re.search(r"[a-z]V\d$", found[1])
    return _not_registered(found, case) if is_the_importers and (frames or case.reader.has_op(found[1])) else None


@REASONS.on(r"Optypenotregistered'([^']+)'", r"Noopnamed(\w+?)indefinedoperations")
def _not_registered(found: re.Match[str], case: Case) -> ErrorAdvice:
    name, reader = found[1], case.reader
    where = releases_with(f"{OPS}.{name}") or ""
    if reader.has_op(name) and read_op(reader, name).in_runtime is not False:
        problem = (
            f"TensorFlow {reader.version} has {name}. So the program used an older version, or a build with fewer "
            f"ops. {where}"
        )
        cure = "Upgrade TensorFlow, or export the model with the version that will run the model."
        return ErrorAdvice("op-is-newer", problem.strip(), cure, ops=[name])
    if where and not reader.has_op(name):
        problem = f"{name} is not an op of TensorFlow {reader.version}. {where}"
        return ErrorAdvice("op-of-other-releases", problem, "Load the model with one of those versions.")
    return ErrorAdvice(
        "op-not-loaded",
        f"Importing TensorFlow {reader.version} does not load the op {name}. The op belongs to another library.",
        "Before you load the model, import the package that defines the op, such as tensorflow_text, or call "
        "tf.load_op_library.",
        ops=[name] if reader.has_op(name) else [],
    )
