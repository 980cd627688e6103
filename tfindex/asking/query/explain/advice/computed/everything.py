"""Asks each module that works advice out. Their order decides nothing."""

from collections.abc import Iterator

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice, WordingMatch
from tfindex.asking.query.explain.advice.computed import (
    aborts,
    axes,
    calls,
    casts,
    compiling,
    files,
    inputs,
    keywords,
    labels,
    lite_ops,
    members,
    missing_names,
    names,
    operands,
    ops,
    packages,
    products,
    variables,
)

ABOUT_VALUES = (aborts, axes, casts, inputs, labels, operands, products, variables)
ABOUT_NAMES = (calls, compiling, keywords, members, missing_names, names)
ABOUT_THE_SETUP = (files, lite_ops, ops, packages)


def computed_advice(case: Case) -> Iterator[tuple[ErrorAdvice, WordingMatch]]:
    for module in (*ABOUT_VALUES, *ABOUT_NAMES, *ABOUT_THE_SETUP):
        yield from module.REASONS.advice_on(case)
