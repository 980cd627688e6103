"""Labels that do not fit a model's output."""

import re
from collections import Counter

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.shapes import (
    DROP_AN_AXIS,
    LOAD_SOME_SAMPLES,
    Shape,
    differing_axes,
    fits,
    labels_and_output,
    two_shapes,
)
from tfindex.asking.query.explain.advice.computed.table import IN_A_LOSS, IN_LOADING, PatternRegistry
from tfindex.asking.query.explain.advice.computed.variables import assigned

NAN_AS_INT64 = -(2**63)
REASONS = PatternRegistry()


@REASONS.on(
    r"target\.shape=§,output\.shape=§",
    r"labels\.shape=§(?:ofrank\d)?andlogits\.shape=§",
    r"Shapes§and§areincompatible",
    r"targetarraywithshape§waspassedforanoutputofshape§",
)
def _labels_first(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    labels, output = two_shapes(found)
    if found[0].startswith("Shapes") and IN_LOADING.search(case.error.context):
        return assigned(labels, output, case)
    is_bare = not case.error.frames and labels[:1] == [None]  # Only a loss of Keras 2 words it so.
    is_of_labels = is_bare or IN_A_LOSS.search(case.error.context) or not found[0].startswith("Shapes")
    return _labels(labels, output, case) if is_of_labels else None


@REASONS.on(
    r"logits`?and`?labels`?musthavethesameshape,?(?:received)?\(§vs§",
    r"logitsshape§andlabelsshape§",
    r"logits_size=§labels_size=§",
    r"Errorwhenchecking(?:model)?target:expected\w+tohaveshape§butgotarraywithshape§",
)
def _output_first(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    output, labels = two_shapes(found)
    if "firstdimension" in case.error.whole and len(labels) == 1 and len(output) == 2 and labels[0] and output[0]:
        if labels[0] % output[0] == 0:  # Labels with several columns, which the loss has flattened.
            return _labels([output[0], labels[0] // output[0]], output, case, is_sparse=True)
        if output[0] % labels[0]:
            return _rows(labels[0], output[0])
        problem = f"There are {output[0]} rows of logits for {labels[0]} labels. A loss needs one label for each row."
        return ErrorAdvice(
            "logits-rows", problem, f"{DROP_AN_AXIS} Otherwise, check if a reshape changes the number of rows."
        )
    if found[0].startswith("Error") and len(output) == 1:
        output, labels = [None, *output], [None, *labels]
        if output[1] == 1 and (labels[1] or 0) > 1:  # Keras 2 words a sparse loss and a single unit alike.
            return ErrorAdvice(
                "one-label-for-many",
                f"The model needs one number as the label of each sample, but got {labels[1]}.",
                f"If there are {labels[1]} classes or values to predict, give the last layer {labels[1]} units. If "
                "the labels are one-hot, use categorical_crossentropy, not the sparse loss.",
            )
    return _labels(labels, output, case)


def _rows(labels: int | None, outputs: int | None) -> ErrorAdvice:
    return ErrorAdvice(
        "label-rows",
        f"There are {labels} labels for {outputs} rows of output. A loss needs one label for each row.",
        "Use labels and inputs from the same batch. If you already do, a reshape in the model changed the number of "
        "rows. Keep the batch axis, as Flatten does.",
    )


def _labels(labels: Shape, output: Shape, case: Case, is_sparse: bool = False) -> ErrorAdvice | None:
    if not output or not labels:
        return None
    problem = labels_and_output(labels, output)
    is_sparse = is_sparse or bool(re.search(r"(?i)sparse_?(categorical|softmax)|target\.ndim-1", case.error.context))
    are_indices = len(labels) == len(output) - 1 or (len(labels) == len(output) and labels[-1] == 1)
    if is_sparse and len(labels) == len(output) and (labels[-1] or 0) > 1:
        if labels[-1] != output[-1]:
            return ErrorAdvice(
                "labels-many-for-sparse",
                f"{problem}: a sparse loss needs one integer for each row of output, but got {labels[-1]}.",
                f"If the labels are one-hot, use categorical_crossentropy and {labels[-1]} units in the last layer. "
                "If there is one label for each step or pixel, keep those axes in the output, for example with "
                "return_sequences=True.",
            )
        cure = "Use categorical_crossentropy, or convert the labels to indices with argmax."
        return ErrorAdvice(
            "labels-one-hot", f"{problem}: the labels are one-hot, but a sparse loss needs integers.", cure
        )
    if None not in (labels[0], output[0]) and labels[0] != output[0] and len(labels) >= len(output) - 1:
        return _rows(labels[0], output[0])
    if len(output) > max(len(labels), 2) and not (are_indices and fits(labels, output[:-1])):
        return ErrorAdvice("output-extra-axis", f"{problem}: the output has more axes.", DROP_AN_AXIS)
    if (
        are_indices
        and output[-1] != 1
        and re.search(r"(?i)binary_?cross|sigmoid_cross|logits`?and`?labels`?musthavethesameshape", case.error.context)
    ):
        cure = (
            "For two classes, end the model with one sigmoid unit. For more classes, with one class per sample, use "
            "sparse_categorical_crossentropy with softmax."
        )
        return ErrorAdvice(
            "binary-loss-many-units", f"{problem}: binary_crossentropy needs one unit for each label.", cure
        )
    if are_indices and output[-1] != 1 and not is_sparse:
        cure = "Use sparse_categorical_crossentropy, or make the labels one-hot with keras.utils.to_categorical."
        if re.search(r"(?i)categorical_?cross|softmax_cross", case.error.context):
            return ErrorAdvice(
                "labels-are-indices",
                f"{problem}: this loss needs one-hot labels, with a column for each unit.",
                cure,
            )
        return ErrorAdvice(
            "labels-maybe-indices", f"{problem}.", f"If the labels are class indices: {cure[0].lower()}{cure[1:]}"
        )
    if len(labels) == len(output) and differing_axes(labels, output) == [len(output) - 1]:
        return ErrorAdvice(
            "class-count",
            f"{problem}: their last sizes differ.",
            f"If there are {labels[-1]} classes or values to predict, give the last layer {labels[-1]} units. "
            f"Otherwise, fix the labels: check that they are the right array, with a last size of {output[-1]}.",
        )
    if len(labels) == len(output) + 1 and 1 in labels[1:]:
        return ErrorAdvice(
            "labels-extra-axis",
            f"{problem}: the labels have one extra axis.",
            "If the labels match without their axis of size 1, remove that axis with tf.squeeze. If there is a label "
            "for each step or pixel, keep those axes in the output, for example with return_sequences=True.",
        )
    return ErrorAdvice(
        "labels-shape",
        f"{problem}.",
        "If the labels are right, give the last layer's output the same shape. If the model is right, give the "
        "labels the shape that the model expects. If the model has a custom loss that should accept different "
        "shapes, use the Keras version that the loss was written for.",
    )


@REASONS.on(r"labelvalueof(-?\d{1,19})whichisoutsidethevalidrangeof\[0,(\d{1,18})\)")
def _label_value(found: re.Match[str], case: Case) -> ErrorAdvice:
    label, classes = int(found[1]), int(found[2])
    if classes == 1 and label > 0:
        return ErrorAdvice(
            "sparse-loss-one-unit",
            f"A label is {label}, but a sparse loss with one output unit allows only the label 0.",
            "For the labels 0 and 1, use binary_crossentropy, with a sigmoid on that unit. For more classes, give "
            "the last layer one unit for each class, with softmax. To predict a quantity, use a loss such as mse.",
        )
    cure = "Number the classes from 0 with no gaps, and give the last layer one unit for each class."
    if label == classes:
        cure += (
            f" If the labels start at 1, subtract 1. If they start at 0, the last layer needs at least {label + 1} "
            "units."
        )
    elif label == NAN_AS_INT64:
        cure = "NaN becomes this number when it is cast to an integer. Remove the samples that have no label."
    elif label in (-1, 255):
        cure += f' If {label} means "no class", pass ignore_class={label} to SparseCategoricalCrossentropy.'
    problem = f"A label is {label}, but the output has {classes} classes, from 0 to {classes - 1}."
    return ErrorAdvice("label-out-of-range", problem, cure)


def _counts(sizes: str) -> str:
    return " and ".join(dict.fromkeys(sizes.split(",")))


@REASONS.on(r"[xy]'?sizes:([\d,]+)'?y'?sizes:([\d,]+)")
def _cardinality(found: re.Match[str], case: Case) -> ErrorAdvice:
    for name, sizes in zip("xy", found.groups(), strict=True):
        if sizes == "0":
            return ErrorAdvice("array-empty", f"{name} is empty.", LOAD_SOME_SAMPLES)
        is_one_for_each_input = Counter(sizes.split(",")).most_common(1)[0][0] in found.groups()
        if sizes.count(",") > 2 and not is_one_for_each_input:
            problem = f"{name} is a list of arrays, and Keras treats each array as a separate input or output."
            return ErrorAdvice(
                "x-is-a-list",
                problem,
                f"If the list has one array for each sample, stack them: np.array({name}). If it has one array for "
                "each input or output, give each array the same number of samples.",
            )
    return ErrorAdvice(
        "sample-counts",
        f"x has {_counts(found[1])} samples, and y has {_counts(found[2])}.",
        "Give every array one row for each sample, and pass inputs and labels that belong together. If the samples "
        "are on another axis, transpose the array.",
    )


@REASONS.on(r"y_trueandy_predhavedifferentstructures\.y_true:\*y_pred:[\[({]")
def _labels_for_one_output(found: re.Match[str], case: Case) -> ErrorAdvice:
    cure = "Pass one array of labels for each output. Use a list or a dictionary, to match the outputs."
    return ErrorAdvice("labels-for-one-output", "The model has several outputs, but got one array of labels.", cure)
