"""An axis, an index or a size that one tensor does not have."""

import re

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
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
        cure = "Find out why: a field of the records may be missing. If it is rightly empty, test tf.size(x) first."
        return ErrorAdvice("index-into-empty", "The tensor that is indexed is empty.", cure)
    problem = f"An index is {index}, and the table has {size} rows, from 0 to {size - 1}."
    if index < 0:
        return ErrorAdvice(
            "index-negative",
            problem,
            "Indices cannot be negative here. If it marks a missing value, give that a row of its own. To count from "
            f"the end, add {size}.",
        )
    if "embedding" in case.error.context.lower():
        return ErrorAdvice(
            "embedding-too-small",
            problem,
            "If you build the model, give the Embedding an input_dim of the largest index in all the data plus one: "
            f"at least {index + 1}. A trained model keeps its table, so use its own vocabulary and its own limit on a "
            "sequence's length.",
        )
    return ErrorAdvice(
        "index-too-large",
        problem,
        "If the indices count from 1, subtract 1. If the data has more classes or words than the table was made "
        f"for, make it larger: at least {index + 1} rows. Else mend the step that makes the indices, so that they "
        f"stay below {size}.",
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
            f"Flatten got {has} values, which do not fit the size of input that the model was built for.",
            "Give Input and the data the same shape. For images, resize them to Input's height and width, and load "
            "them with its number of channels.",
        )
    if "multipleof" in found[0]:
        return ErrorAdvice(
            "reshape-no-multiple",
            f"The tensor has {has} values, which is no multiple of {wanted}, the product of the sizes beside the -1.",
            f"Print the tensor's shape, and see which size differs from those that you ask for, such as the image's or "
            f"the number of classes. Change that size or the input, so that the product divides {has}.",
        )
    factor, rest = divmod(max(has, wanted), max(min(has, wanted), 1))
    problem = f"The tensor has {has} values, and the new shape holds {wanted}."
    if has == 0:
        return ErrorAdvice("reshape-size", problem, "Find out why it is empty: a field of the records may be missing.")
    cure = (
        "If the input has another size than the code was written for, resize it first: a reshape cannot add or drop "
        f"values. If the new shape is what is wrong, ask for sizes whose product is {has}, with -1 for the one that "
        "varies, such as the batch."
    )
    if factor > 1 and not rest:
        problem += f" They differ by a factor of {factor}."
        if factor in (2, 4, 8):  # The ratios of the dtypes' widths.
            decode = "If it comes from decode_raw, give that the dtype in which the bytes were written."
            cure = f"{decode} {cure}" if FROM_RECORDS.search(case.error.context) else f"{cure} {decode}"
        elif factor == 3:
            cure += " If it is an image, see whether it is grey where RGB is expected, or the reverse."
    return ErrorAdvice("reshape-size", problem, cure)


@REASONS.on(r"Cannotsqueezedim\[(\d)\],expectedadimensionof1,got(\d{1,18})")
def _squeezed(found: re.Match[str], case: Case) -> ErrorAdvice:
    if IN_A_LOSS.search(case.error.context):
        cure = (
            "If the labels are one-hot, use categorical_crossentropy and a metric that is not sparse, or turn them "
            "into indices with argmax. If there is one for each step or pixel, keep those axes in the output."
        )
        return ErrorAdvice(
            "squeeze-one-hot-labels",
            f"A loss or a metric got {found[2]} columns, where it takes one number.",
            cure,
        )
    return ErrorAdvice(
        "squeeze-axis",
        f"Axis {found[1]} has the size {found[2]}, and only an axis of size 1 can be squeezed.",
        "Name the axis that has the size 1, or leave axis out. If a sparse loss or metric does the squeezing, give "
        "it class indices in the place of one-hot labels.",
    )


@REASONS.on(
    r"Invalidreductiondimension\(?(-?\d+)forinputwith(\d+)dim",
    r"Expecteddimensionintherange\[-\d+,(?P<rank>\d+)\),butgot(?P<axis>-?\d+)",
)
def _axis(found: re.Match[str], case: Case) -> ErrorAdvice:
    axis, rank = (found["axis"], found["rank"]) if found.groupdict() else found.groups()
    way = "leave axis out" if rank == "0" else "pass one that it has, counted from 0, or axis=-1 for the last"
    return ErrorAdvice(
        "axis-absent",
        f"The tensor has the rank {rank}, so it has no axis {axis}.",
        f"If the tensor is right, {way}. If it should have that axis, mend the step that makes it, or add the axis "
        "with tf.expand_dims.",
    )


@REASONS.on(r"sliceindex(-?\d+)ofdimension(\d+)outofbounds")
def _sliced(found: re.Match[str], case: Case) -> ErrorAdvice:
    if found[1] in ("0", "-1"):
        cure = (
            "If it is a tensor's shape, that tensor is a scalar, and needs a batch axis. Else find out why it is empty."
        )
        return ErrorAdvice("slice-of-empty", f"Axis {found[2]} has no elements.", cure)
    return ErrorAdvice(
        "slice-past-end",
        f"Axis {found[2]} is too short for the index {found[1]}.",
        "Indices count from 0, so use one below that axis's size. If the index is right, print the tensor's shape, "
        "and mend the step that makes it.",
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
            f"{scope[1]} made that op, so one of its arguments has another shape than it takes. Print each one's "
            "shape, and pass them by keyword: their order may differ between releases."
        )
    elif given < wanted:
        cure = (
            "If the input is one sample, add the batch axis: tf.expand_dims(x, 0). If the code was written for "
            "another release, pass the arguments by keyword, since their order may differ. Else mend the step that "
            "makes that input."
        )
    elif wanted == 0:
        cure = (
            "If you pass a list where one value is meant, pass the value alone. Else see whether the arguments are "
            "in the right order."
        )
    else:
        cure = (
            "If the extra axis has the size 1, take it out with tf.squeeze. Else see whether the data is batched "
            "twice, and whether the arguments are in the right order."
        )
    return ErrorAdvice(
        "rank-of-op", f"{next(iter(case.error.op_names), 'The op')} needs {wanted} axes there, and got {given}.", cure
    )


@REASONS.on(r"shouldevenlydividethesplitdimension,butgotsplit_dim(-?\d+)\(size=(\d+)\)andnum_split(\d+)")
@REASONS.on(r"Dimensionsizemustbeevenlydivisibleby(?P<parts>\d+)butis(?P<size>\d+)Numberofwaystosplit")
def _split(found: re.Match[str], case: Case) -> ErrorAdvice:
    size, parts = (found["size"], found["parts"]) if found.groupdict() else (found[2], found[3])
    return ErrorAdvice(
        "split-uneven",
        f"That axis has {size} elements, which do not divide into {parts} equal parts.",
        f"If that size is right, pass a list of sizes that add up to {size}, a number that divides it, or another "
        f"axis. If it is a batch that is shared among devices, use a batch size that {parts} divides, and drop the "
        "remainder.",
    )


@REASONS.on(r"transposeexpectsavectorofsize(\d+)\.Butinput\(1\)isavectorofsize(\d+)")
@REASONS.on(r"Dimensionmustbe(\d+)butis(\d+)for.{0,80}?Transpose")
def _permutation(found: re.Match[str], case: Case) -> ErrorAdvice:
    return ErrorAdvice(
        "permutation-length",
        f"The tensor has {found[1]} axes, and perm lists {found[2]}.",
        f"If the tensor is right, list each of its {found[1]} axes in perm, the batch axis too. If perm is right, "
        f"give the tensor {found[2]} axes first.",
    )


@REASONS.on(r"inputmusthaveatleastkcolumns\.Had(\d+),needed(\d+)")
@REASONS.on(r"inputmusthavelastdimension>=k=(?P<k>\d+)butis(?P<size>\d+)")
def _top_k(found: re.Match[str], case: Case) -> ErrorAdvice:
    size, k = (found["size"], found["k"]) if found.groupdict() else found.groups()
    return ErrorAdvice(
        "top-k-too-large",
        f"top_k chooses along the last axis, which has {size} elements, and k is {k}.",
        f"Pass a k of at most {size}, or move the axis to choose from to the end.",
    )


@REASONS.on(
    r"(?:Onlyintegers,slices.{0,20}ellipsis.{0,20}newaxis.{0,20}andscalar.{0,30}tensors)?arevalidindices,got(.{1,200})"
)
def _bad_index(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    if re.fullmatch(r"(np\.float\d*\()?-?\d+\.\d+\)?", found[1]):
        return ErrorAdvice(
            "index-is-float",
            f"The index is {found[1]}, a float.",
            "Make it a whole number: with int(), or // in the place of /.",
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
        "A shape holds None. In a graph, that is what x.shape gives for a size that varies, such as the batch's.",
        "Take that size from tf.shape(x), as in tf.shape(x)[0]. In a reshape, -1 does for one size. If it is not the "
        "batch's, you can also give Input a fixed size there.",
    )


@REASONS.on(r"Thefirstdimensionofpaddingsmustbetherankofinputs§§")
def _paddings(found: re.Match[str], case: Case) -> ErrorAdvice:
    paddings, tensor = two_shapes(found)
    return ErrorAdvice(
        "paddings-length",
        f"The tensor has {len(tensor)} axes, and paddings has the shape {shown(paddings)}.",
        "If the tensor is right, give one pair for each axis, with [0, 0] for those that stay as they are. Else give "
        "the tensor the axes that the code was written for, such as the batch and the channels.",
    )


@REASONS.on(r"multiplesargumenttobeavectoroflength(\d+)butgotlength(\d+)")
def _multiples(found: re.Match[str], case: Case) -> ErrorAdvice:
    return ErrorAdvice(
        "multiples-length",
        f"The tensor has {found[1]} axes, and multiples has {found[2]} numbers.",
        "Give one number for each axis. To repeat along a new axis, add it first: x[None].",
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
        f"The mask has the shape {shown(mask)}, and the axes that it is laid over have {shown(covered)}.",
        f"A mask covers the first axes, with one boolean for each place: give it the shape {shown(covered)}. To mask a "
        "later axis, name it: tf.boolean_mask(x, mask, axis=1).",
        doubt=None
        if re.match(r"[^(]*boolean_mask\(", case.code)
        else "The paste does not show that the mask raised it.",
        clues=1,
    )


@REASONS.on(
    r"Cannotbatchtensorswithdifferentshapesincomponent\d+\.Firstelementhadshape§andelement\d+hadshape§",
    r"Cannotaddtensortothebatch:numberofelementsdoesnotmatch\.Shapesare:\[tensor\]:§,\[batch\]:§",
)
def _uneven_elements(found: re.Match[str], case: Case) -> ErrorAdvice:
    one, other = two_shapes(found)
    cure = (
        "If they are sequences, call padded_batch in the place of batch, or ragged_batch to keep each one's length. "
        "If they should have one size, mend the step that makes them."
    )
    if len(one) != len(other):
        cure = "Give them one rank in a map before batch, with tf.reshape or tf.expand_dims."
    elif one[1:] == other[1:] and (len(one) == 4 or one[:1] == [USUAL_BATCH]):
        cure = f"If the dataset is in batches already, take the second batch call out. {cure}"
    elif len(one) == 3 and one[:2] != other[:2] and one[2] in COLOURS:
        cure = "Resize the images in a map before batch: tf.image.resize(image, size)."
    elif len(one) == 3 and one[2] in COLOURS and other[2] in COLOURS and one[2] != other[2]:
        cure = "Decode every image with the same channels: tf.io.decode_image(data, channels=3)."
    problem = f"A batch needs elements of one shape, and the dataset gives {shown(one)} and {shown(other)}."
    return ErrorAdvice("batch-of-uneven-elements", problem, cure)
