"""Operands whose shapes do not fit one another."""

import re

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.shapes import (
    COLOURS,
    Shape,
    channels_cause,
    differing_axes,
    fits,
    operands_in,
    shapes_in,
    shown,
    two_shapes,
)
from tfindex.asking.query.explain.advice.computed.table import IN_A_LOSS, IN_FIT, PatternRegistry
from tfindex.asking.query.explain.advice.computed.variables import assigned

ELEMENTWISE = re.compile(
    r"(Add|AddV2|Sub|Mul|RealDiv|SquaredDifference|Equal|Maximum|Minimum|Pow|Less|Greater|SelectV2)"
)
REASONS = PatternRegistry()


@REASONS.on(r"(?:Dimensionsmustbeequal|inbothshapesmustbeequal|Shapesmustbeequalrank),butare(\d+)and")
def _while_building(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    operands = operands_in(case.error.whole)
    op = next(iter(case.error.op_names), "")
    if len(operands) < 2:
        return None
    if op == "LogicalAnd":
        return _broadcast(operands[0], operands[1], case)
    if op == "Pack":
        return _stack(operands[0], next((one for one in operands if not fits(one, operands[0])), operands[1]), case)
    if op.startswith("Concat"):
        return _joined([shape for shape in operands if shape], None)
    if op.startswith("Assign"):
        return assigned(operands[0], operands[1], case)
    if op == "Conv2D" and len(operands[0]) == len(operands[1]) == 4:
        return _depth(operands[0][3] or 0, operands[1][2] or 0)
    return _broadcast(operands[0], operands[1], case) if ELEMENTWISE.fullmatch(op) or "CrossEntropy" in op else None


@REASONS.on(r"Incompatibleshapes:§vs\.§")
def _elementwise(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    return _broadcast(*two_shapes(found), case)


def _broadcast(a: Shape, b: Shape, case: Case) -> ErrorAdvice | None:
    pairs = enumerate(zip(reversed(a), reversed(b), strict=False), 1)
    clash = next(((back, x, y) for back, (x, y) in pairs if x != y and {x, y}.isdisjoint((1, None))), None)
    if clash is None:
        return None
    back, one, other = clash
    problem = f"{shown(a)} and {shown(b)} do not broadcast: axis -{back} is {one} in one and {other} in the other."
    is_training = IN_FIT.search(case.error.context) and "keras" in case.error.context
    if is_training and "LogicalAnd" in case.error.whole and len(a) == len(b) == 2:
        return ErrorAdvice(
            "metric-takes-one-hot",
            f"Two tensors in a metric such as Precision, Recall or AUC differ in size: {shown(a)} and {shown(b)}.",
            "If the labels are class indices, make them one-hot and use categorical_crossentropy, or remove that "
            "metric. Otherwise, give the last layer one unit for each column of the labels.",
        )
    if "random_crop(" in case.error.context:
        return ErrorAdvice(
            "crop-size",
            "The size argument and the image have different numbers of axes.",
            "List every axis in size, including the channels.",
        )
    is_in_a_loss = IN_A_LOSS.search(case.error.whole) or (
        is_training and re.search("losses|metrics", case.error.context)
    )
    if is_in_a_loss and (max(len(a), len(b)) > 1 or None in (*a, *b)):  # Two fixed vectors are no batch of labels.
        cure = "If these are the model's output and the labels, give them the same shape"
        cure += ": the last layer's units must equal the labels' last size." if len(a) == len(b) and back == 1 else "."
        if len(a) == len(b) > 3 and back > 1:
            cure += ' Convolutions shrink an image unless they have padding="same".'
        if len(a) != len(b):
            cure += " If the output has one extra axis, use Flatten, pooling or return_sequences=False."
        cure += (
            " If the shapes already match, check the loss or the metric: it may have weights or a fixed size meant "
            "for other data."
        )
        return ErrorAdvice("loss-shapes", problem, cure)
    short, long = sorted((a, b), key=len)
    if len(short) < len(long) and fits(short, long[: len(short)]):
        cure = (
            f"TensorFlow compares shapes from the last axis. Add a last axis to the {shown(short)} tensor: "
            "tf.expand_dims(x, -1)."
        )
        return ErrorAdvice("broadcast-from-end", problem, cure)
    if a == b[::-1]:
        cure = "One shape is the reverse of the other. Transpose one tensor. For a matrix product, use tf.matmul."
        return ErrorAdvice("broadcast-transposed", problem, cure)
    if len(a) == len(b) == 2 and a[1] == b[0]:
        return ErrorAdvice(
            "broadcast-for-product",
            problem,
            "These shapes work for a matrix product. If you want that, write tf.matmul(a, b).",
        )
    cure = "Make that axis the same size in both tensors."
    if back == len(a) == len(b):
        cure += (
            " If it is the batch axis, the last batch of an epoch can be smaller. Get the batch size from "
            "tf.shape(x)[0] instead of a constant, or batch with drop_remainder=True."
        )
    elif back == 2 and len(long) == 3:
        cure += (
            " If that axis is the sequence length, pad or cut the sequences to the length that the model was built for."
        )
    return ErrorAdvice("broadcast", problem, cure)


@REASONS.on(
    r"inputdepthmustbeevenlydivisiblebyfilterdepth:(\d{1,9})vs(\d{1,9})",
    r"Depthofinput\((\d{1,9})\)isnotamultipleofinputdepthoffilter\((\d{1,9})\)",
)
def _filter_depth(found: re.Match[str], case: Case) -> ErrorAdvice:
    return _depth(int(found[1]), int(found[2]))


def _depth(given: int, wanted: int) -> ErrorAdvice:
    if given != wanted and given in COLOURS and wanted in COLOURS:
        return channels_cause(wanted, given)
    return ErrorAdvice(
        "filter-depth",
        f"The input has {given} channels, but the filter expects {wanted}.",
        f"If you create the filter yourself, set its third size to {given}. Its shape is (height, width, input "
        "channels, output channels). If the data has its channels first, transpose it. Otherwise, give the layer "
        f"inputs with the {wanted} channels that it was built for.",
    )


@REASONS.on(
    r"requiresinputswithmatchingshapes.{0,120}?(?:input_shape=|inputs?shapes?:)\[(.{0,600})",
    r"Inputshaveincompatibleshapes\.Receivedshapes(.{0,200})",
    r"ConcatOp:(?:Dimension|Ranks).{0,80}?(?:match|equal):(.{0,300})",
)
def _merged(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    listed = re.sub(r"shape\[\d+\]", "", found[1]).partition("[Op")[0]
    return _joined([shape for shape in shapes_in(listed) if shape], None if "Inputshave" not in found[0] else "add")


def _joined(shapes: list[Shape], verb: str | None) -> ErrorAdvice | None:
    other = next((shape for shape in shapes[1:] if not fits(shape, shapes[0])), None)
    if other is None:
        return None
    first, axes = shapes[0], differing_axes(shapes[0], other)
    exception = "" if verb else " except the axis that you join on"
    problem = f"{shown(first)} and {shown(other)} must have the same size on every axis{exception}."
    if len(first) != len(other):
        return ErrorAdvice(
            "join-ranks",
            f"{shown(first)} and {shown(other)} differ in rank.",
            "If one tensor is only missing an axis, add it with tf.expand_dims. If one is a feature map or a "
            "sequence and the other is flat, use Reshape or Flatten.",
        )
    spatial = [(first[axis] or 0, other[axis] or 0) for axis in axes if 0 < axis < len(first) - 1]
    is_off_by_one = len(first) > 3 and any(max(sizes) - min(sizes) == 1 for sizes in spatial)
    if is_off_by_one or any(4 < max(sizes) < 1.5 * min(sizes) for sizes in spatial):
        cure = (
            "If one tensor was pooled and then upsampled, as in a U-Net, use an input or patch size that is a "
            'multiple of the total pooling factor. Also use padding="same". Otherwise, crop, pad or resize one of '
            "them."
        )
        return ErrorAdvice("join-odd-sizes", problem, cure)
    if verb:
        return ErrorAdvice(
            "add-sizes",
            problem,
            "Give both tensors the same size. Use the same number of filters or units, or a 1x1 convolution.",
        )
    cure = "Fix the code that creates these tensors, so that the other axes have the same sizes."
    if len(axes) == 1:
        cure = (
            f"To join the tensors along the axis that differs, use axis={axes[0]}. If your axis is right, fix the "
            "input or the code that gives them different sizes."
        )
    return ErrorAdvice("join-axis", problem, cure)


@REASONS.on(r"Shapesofallinputsmustmatch:values\[0\]\.shape=§!=values\[\d+\]\.shape=§")
def _stacked(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    return _stack(*two_shapes(found), case)


def _stack(first: Shape, other: Shape, case: Case) -> ErrorAdvice | None:
    if re.search(r"from_tensor_slices|name:component_\d", case.error.context):
        return None
    axes = differing_axes(first, other) if len(first) == len(other) else []
    joining = f"To join them along axis {axes[0]}, use tf.concat. " if len(axes) == 1 else ""
    return ErrorAdvice(
        "stack-shapes",
        f"You can stack only tensors with the same shape, but these have {shown(first)} and {shown(other)}.",
        f"{joining}To keep them separate, pad them or use tf.ragged.stack.",
    )
