"""A value, given or saved, that does not fit its variable."""

import re

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.shapes import (
    Shape,
    differing_axes,
    shape_of,
    shown,
    two_shapes,
)
from tfindex.asking.query.explain.advice.computed.table import IN_LOADING, PatternRegistry

REASONS = PatternRegistry()


@REASONS.on(
    r"Variableshape§,?(?:and)?(?:the)?assignedvalueshape§",
    r"variableshape§,andtheassignedvalueshape§",
    r"variableshape§andvalueshape§",
    r"lhsshape=§rhsshape=§",
    r"variable\.shape=§,(?:Received:)?value\.shape=§",
    r"Layer\w*weightshape§(?:is)?notcompatiblewithprovidedweightshape§",
    r"Weightexpectsshape§\.Receivedsavedweightwithshape§",
    r"hasshape§,butthesavedweighthasshape§",
)
def _assignment(found: re.Match[str], case: Case) -> ErrorAdvice:
    return assigned(*two_shapes(found), case)


@REASONS.on(r"incompatibletensorwithshape§whenattemptingtorestorevariablewithshape§")
def _restored(found: re.Match[str], case: Case) -> ErrorAdvice:
    return assigned(shape_of(found[2]), shape_of(found[1]), case)


def assigned(variable: Shape, value: Shape, case: Case) -> ErrorAdvice:
    may_be_classes = len(variable) == len(value) and differing_axes(variable, value) == [len(value) - 1]
    saved = "To use saved weights unchanged, build the model with the sizes that it was saved with."
    if may_be_classes:
        saved = (
            "If you load saved weights to train for a different number of classes, do not reuse the last layer: "
            "replace it after loading, or remove it from the Saver's var_list. To use the weights unchanged, build "
            f"the model with the sizes that it was saved with: {value[-1]} units, filters or classes there."
        )
    if IN_LOADING.search(case.error.context) and "set_weights(" not in case.error.context:
        problem = f"The saved value has the shape {shown(value)}, but the variable has {shown(variable)}."
        cure = f"{saved} If the checkpoint is from an earlier run, train in an empty folder."
        return ErrorAdvice("saved-shape", problem, cure)
    cure = f"If you assign the value yourself, use a value with the shape {shown(variable)}"
    if variable == value[::-1]:
        cure += ". If the value only has its axes in reverse order, transpose it."
    else:
        cure += ", or create the variable with the value's shape."
    problem = (
        f"The variable has the shape {shown(variable)}, but the value has {shown(value)}. A variable cannot change "
        "its shape."
    )
    return ErrorAdvice("variable-keeps-shape", problem, f"{cure} {saved}")
