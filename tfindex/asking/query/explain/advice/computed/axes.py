"""An axis, an index or a size that one tensor does not have."""

import re

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.in_history import PASS_BY_KEYWORD
from tfindex.asking.query.explain.advice.computed.shapes import (
    COLOURS,
    USUAL_BATCH,
    shape_of,
    shown,
    two_shapes,
)
from tfindex.asking.query.explain.advice.computed.table import IN_A_LOSS, PatternRegistry
from tfindex.asking.query.names.targets import public_suffix

INSIDE_A_FUNCTION = re.compile(r"for'(?:\{\{node)?[\w/]*?(\w+_\w*[a-z])(?:_\d+)?/\w+(?:'|\}\})")  # By its node's name.
FROM_RECORDS = re.compile(r"(?i)decode_?raw|record|Iterator|Queue")
REASONS = PatternRegistry()


@REASONS.on(r"indices(?:\[[\d,]*\])?=(-?\d{1,18})isnotin\[0,(\d{1,18})\)")
def _index(found: re.Match[str], case: Case) -> ErrorAdvice:
    index, size = int(found[1]), int(found[2])
    if size == 0:
        cure = (
            "Find out why. The records may be missing a field. If an empty tensor is valid here, check tf.size(x) "
            "first."
        )
        return ErrorAdvice("index-into-empty", "You are indexing an empty tensor.", cure)
    problem = f"Your data has the index {index}, but the tensor has {size} rows, from 0 to {size - 1}."
    if index < 0:
        return ErrorAdvice(
            "index-negative",
            problem,
            "Indices cannot be negative here. If this index means a missing value, use a separate row for missing "
            f"values. To count from the end, add {size}.",
        )
    if "embedding" in case.error.context.lower():
        return ErrorAdvice(
            "embedding-too-small",
            problem,
            "If you build the model, set the Embedding's input_dim to the largest index in all your data plus one: "
            f"at least {index + 1}. A trained model has a fixed Embedding size, so use that model's vocabulary and "
            "its maximum sequence length.",
        )
    return ErrorAdvice(
        "index-too-large",
        problem,
        "If your indices start at 1, subtract 1. If the data has more classes or words than the tensor has rows, "
        f"give the tensor at least {index + 1} rows. Otherwise, fix the code that creates the indices, so that they "
        f"are less than {size}.",
    )


@REASONS.on(
    r"Inputtoreshapeisatensorwith(\d{1,18})values,buttherequestedshape(?:has|requiresamultipleof)(\d{1,18})",
    r"Cannotreshapeatensorwith(\d{1,18})elementstoshape\[[^\]]*\]\((\d{1,18})",
)
def _reshaped(found: re.Match[str], case: Case) -> ErrorAdvice:
    has, wanted = int(found[1]), int(found[2])
    if re.search(r"flatten\w*/Reshape|Flatten\.call|typeFlatten", case.error.context):
        return ErrorAdvice(
            "flatten-other-size",
            f"Flatten got {has} values. This does not match the input size that the model was built for.",
            "Give Input and the data the same shape. For images, resize them to Input's height and width, and load "
            "them with its number of channels.",
        )
    if "multipleof" in found[0]:
        return ErrorAdvice(
            "reshape-no-multiple",
            f"The tensor has {has} values, which is not a multiple of {wanted} (the product of the sizes other than "
            "-1).",
            "Print the tensor's shape and compare it with the new shape. Find the size that differs, such as the "
            f"image size or the number of classes. Change that size or the input, so that {has} is a multiple of the "
            "product.",
        )
    factor, rest = divmod(max(has, wanted), max(min(has, wanted), 1))
    problem = f"The tensor has {has} values, but the new shape needs {wanted}."
    if has == 0:
        return ErrorAdvice(
            "reshape-size", problem, "Find out why the tensor is empty. The records may be missing a field."
        )
    cure = (
        "If the input does not have the size that the code expects, resize the input first. A reshape cannot add or "
        f"remove values. If the new shape is wrong, use sizes whose product is {has}. Use -1 for the size that "
        "varies, such as the batch size."
    )
    if factor > 1 and not rest:
        problem += f" They differ by a factor of {factor}."
        if factor in (2, 4, 8):  # The ratios of the dtypes' widths.
            decode = "If the tensor comes from decode_raw, pass decode_raw the dtype in which the bytes were written."
            cure = f"{decode} {cure}" if FROM_RECORDS.search(case.error.context) else f"{cure} {decode}"
        elif factor == 3:
            cure += " For an image, check if it is grey but should be RGB, or RGB but should be grey."
    return ErrorAdvice("reshape-size", problem, cure)


@REASONS.on(r"Cannotsqueezedim\[(\d)\],expectedadimensionof1,got(\d{1,18})")
def _squeezed(found: re.Match[str], case: Case) -> ErrorAdvice:
    if IN_A_LOSS.search(case.error.context):
        cure = (
            "If the labels are one-hot, use categorical_crossentropy and a metric that is not sparse. Or convert the "
            "labels to indices with argmax. If there is one label for each step or pixel, keep those axes in the "
            "output."
        )
        return ErrorAdvice(
            "squeeze-one-hot-labels",
            f"A loss or a metric got {found[2]} columns, but it needs one number.",
            cure,
        )
    return ErrorAdvice(
        "squeeze-axis",
        f"Axis {found[1]} has the size {found[2]}, but you can squeeze only an axis of size 1.",
        "Set axis to an axis of size 1, or remove the axis argument. If a sparse loss or metric calls squeeze, give "
        "it class indices instead of one-hot labels.",
    )


@REASONS.on(
    r"Invalidreductiondimension\(?(-?\d+)forinputwith(\d+)dim",
    r"Expecteddimensionintherange\[-\d+,(?P<rank>\d+)\),butgot(?P<axis>-?\d+)",
)
def _axis(found: re.Match[str], case: Case) -> ErrorAdvice:
    axis, rank = (found["axis"], found["rank"]) if found.groupdict() else found.groups()
    way = (
        "remove the axis argument"
        if rank == "0"
        else "pass an axis that it has (the first is 0), or axis=-1 for the last axis"
    )
    return ErrorAdvice(
        "axis-absent",
        f"The tensor has the rank {rank}, so it has no axis {axis}.",
        f"If the tensor is right, {way}. If the tensor should have that axis, fix the code that creates it, or add "
        "the axis with tf.expand_dims.",
    )


@REASONS.on(r"sliceindex(-?\d+)ofdimension(\d+)outofbounds")
def _sliced(found: re.Match[str], case: Case) -> ErrorAdvice:
    if found[1] in ("0", "-1"):
        cure = (
            "If you are indexing a tensor's shape, that tensor is a scalar and needs a batch axis. Otherwise, find "
            "out why the axis is empty."
        )
        return ErrorAdvice("slice-of-empty", f"Axis {found[2]} has no elements.", cure)
    return ErrorAdvice(
        "slice-past-end",
        f"Axis {found[2]} is too short for the index {found[1]}.",
        "Indices start at 0, so use an index less than the size of that axis. If the index is right, print the "
        "tensor's shape, and fix the code that creates the tensor.",
    )


@REASONS.on(
    r"Shapemustbe(?:atleast)?rank(\d)butisrank(\d)",
    r"inputmustbe(\d)-dimensional:?§",
)
def _rank(found: re.Match[str], case: Case) -> ErrorAdvice:
    wanted, given = int(found[1]), len(shape_of(found[2])) if "dimensional" in found[0] else int(found[2])
    scope = INSIDE_A_FUNCTION.search(case.error.whole)
    if scope and public_suffix(case.reader, scope[1]):
        cure = (
            f"{scope[1]} created that op, so one of its arguments has the wrong shape. Print the shape of each "
            "argument. Pass the arguments by keyword, because their order may differ between versions."
        )
    elif given < wanted:
        cure = (
            f"If the input is one sample, add the batch axis: tf.expand_dims(x, 0). {PASS_BY_KEYWORD} Otherwise, "
            "fix the code that creates that input."
        )
    elif wanted == 0:
        cure = (
            "If you pass a list but the op needs one value, pass only the value. Otherwise, check the order of the "
            "arguments."
        )
    else:
        cure = (
            "If the extra axis has the size 1, remove it with tf.squeeze. Otherwise, check that the data is not "
            "batched twice, and that the arguments are in the right order."
        )
    return ErrorAdvice(
        "rank-of-op", f"{next(iter(case.error.op_names), 'The op')} needs {wanted} axes there, but got {given}.", cure
    )


@REASONS.on(r"shouldevenlydividethesplitdimension,butgotsplit_dim(-?\d+)\(size=(\d+)\)andnum_split(\d+)")
@REASONS.on(r"Dimensionsizemustbeevenlydivisibleby(?P<parts>\d+)butis(?P<size>\d+)Numberofwaystosplit")
def _split(found: re.Match[str], case: Case) -> ErrorAdvice:
    size, parts = (found["size"], found["parts"]) if found.groupdict() else (found[2], found[3])
    return ErrorAdvice(
        "split-uneven",
        f"That axis has {size} elements, so it cannot be split into {parts} equal parts.",
        f"If that size is right, pass a list of sizes that add up to {size}, or a number that divides {size}, or "
        f"another axis. If you split a batch across devices, use a batch size that is a multiple of {parts}, and drop "
        "the last, smaller batch.",
    )


@REASONS.on(r"transposeexpectsavectorofsize(\d+)\.Butinput\(1\)isavectorofsize(\d+)")
@REASONS.on(r"Dimensionmustbe(\d+)butis(\d+)for.{0,80}?Transpose")
def _permutation(found: re.Match[str], case: Case) -> ErrorAdvice:
    return ErrorAdvice(
        "permutation-length",
        f"The tensor has {found[1]} axes, but the length of perm is {found[2]}.",
        f"If the tensor is right, list each of its {found[1]} axes in perm, including the batch axis. If perm is "
        f"right, give the tensor {found[2]} axes first.",
    )


@REASONS.on(r"inputmusthaveatleastkcolumns\.Had(\d+),needed(\d+)")
@REASONS.on(r"inputmusthavelastdimension>=k=(?P<k>\d+)butis(?P<size>\d+)")
def _top_k(found: re.Match[str], case: Case) -> ErrorAdvice:
    size, k = (found["size"], found["k"]) if found.groupdict() else found.groups()
    return ErrorAdvice(
        "top-k-too-large",
        f"top_k selects from the last axis. That axis has {size} elements, but k is {k}.",
        f"Set k to {size} or less. Or move the axis that you want to select from to the end.",
    )


@REASONS.on(
    r"(?:Onlyintegers,slices.{0,20}ellipsis.{0,20}newaxis.{0,20}andscalar.{0,30}tensors)?arevalidindices,got(.{1,200})"
)
def _bad_index(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    if re.fullmatch(r"(np\.float\d*\()?-?\d+\.\d+\)?", found[1]):
        return ErrorAdvice(
            "index-is-float",
            f"The index is {found[1]}, a float.",
            "Make it an integer: use int(), or divide with // instead of /.",
        )
    if re.search(r"shape=\(\),dtype=(float|double)", found[1]):
        return ErrorAdvice(
            "index-is-float-tensor", "The index is a tensor of floats.", "Cast it: tf.cast(index, tf.int32)."
        )
    return None


@REASONS.on(r"Failedtoconvertelementsof[(\[]([^)\]]{0,60}None[^)\]]{0,60})[)\]]toTensor")
@REASONS.on(r"Failedtoconvertobjectoftype<\w+'\w+'>toTensor\.Contents:[(\[]([^)\]]{0,60}None[^)\]]{0,60})[)\]]")
def _unknown_size(found: re.Match[str], case: Case) -> ErrorAdvice:
    return ErrorAdvice(
        "size-is-none",
        "A shape contains None. In a graph, x.shape gives None for a size that varies, such as the batch size.",
        "Get that size from tf.shape(x), for example tf.shape(x)[0]. In a reshape, you can use -1 for one size. If "
        "it is not the batch size, you can also set a fixed size in Input.",
    )


@REASONS.on(r"Thefirstdimensionofpaddingsmustbetherankofinputs§§")
def _paddings(found: re.Match[str], case: Case) -> ErrorAdvice:
    paddings, tensor = two_shapes(found)
    return ErrorAdvice(
        "paddings-length",
        f"The tensor has {len(tensor)} axes, and paddings has the shape {shown(paddings)}.",
        "If the tensor is right, pass one pair for each axis. Use [0, 0] for an axis with no padding. Otherwise, "
        "give the tensor the axes that the code was written for, such as the batch and the channels.",
    )


@REASONS.on(r"multiplesargumenttobeavectoroflength(\d+)butgotlength(\d+)")
def _multiples(found: re.Match[str], case: Case) -> ErrorAdvice:
    return ErrorAdvice(
        "multiples-length",
        f"The tensor has {found[1]} axes, but multiples has {found[2]} numbers.",
        "Pass one number for each axis. To repeat along a new axis, add that axis first: x[None].",
    )


@REASONS.on(r"Shapes§and§areincompatible")
def _mask(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    """An index that is a tensor of booleans is a mask too."""
    is_named = "boolean_mask" in case.error.context
    is_an_index = (
        re.search(r"\w\[[^\]]*(?:[<>]|[=!]=|mask|True|False)", case.code) and "(" not in case.code.split("[")[0]
    )
    if not (is_named or is_an_index) or any(
        IN_A_LOSS.search(one.path) for one in case.error.frames[-2:] if one.package
    ):
        return None
    covered, mask = two_shapes(found)
    return ErrorAdvice(
        "mask-size",
        f"The mask has the shape {shown(mask)}, but the masked axes have the shape {shown(covered)}.",
        "A mask applies to the first axes, with one boolean for each position. Give the mask the shape "
        f"{shown(covered)}. To mask a later axis, pass axis: tf.boolean_mask(x, mask, axis=1).",
        doubt=None
        if re.match(r"[^(]*boolean_mask\(", case.code)
        else "Your error text does not show that the mask is the cause.",
        clues=1,
    )


@REASONS.on(
    r"Cannotbatchtensorswithdifferentshapesincomponent\d+\.Firstelementhadshape§andelement\d+hadshape§",
    r"Cannotaddtensortothebatch:numberofelementsdoesnotmatch\.Shapesare:\[tensor\]:§,\[batch\]:§",
)
def _uneven_elements(found: re.Match[str], case: Case) -> ErrorAdvice:
    one, other = two_shapes(found)
    cure = (
        "For sequences, call padded_batch() instead of batch(), or ragged_batch() to keep their lengths. If the "
        "elements should all have the same size, fix the code that creates them."
    )
    if len(one) != len(other):
        cure = "Give the elements the same rank in a map() before batch(). Use tf.reshape or tf.expand_dims."
    elif one[1:] == other[1:] and (len(one) == 4 or one[:1] == [USUAL_BATCH]):
        cure = f"If the dataset is already batched, remove the second batch() call. {cure}"
    elif len(one) == 3 and one[:2] != other[:2] and one[2] in COLOURS:
        cure = "Resize the images in a map() before batch(): tf.image.resize(image, size)."
    elif len(one) == 3 and one[2] in COLOURS and other[2] in COLOURS and one[2] != other[2]:
        cure = "Decode every image with the same number of channels: tf.io.decode_image(data, channels=3)."
    problem = f"All elements of a batch need the same shape, but the dataset gives {shown(one)} and {shown(other)}."
    return ErrorAdvice("batch-of-uneven-elements", problem, cure)
