"""As `kernel_errors`, for every op that a script can call with an input of a wrong rank or size."""

from collections.abc import Iterator

from kernel_errors import figures_of
from op_checks import wrong_shapes
from subject import Figure, Subject


def measure(subject: Subject) -> Iterator[Figure]:
    return figures_of(subject, wrong_shapes(subject))
