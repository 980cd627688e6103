"""Products of matrices, and einsum."""

import re

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.shapes import Shape, operands_in, shape_of, shown, two_shapes
from tfindex.asking.query.explain.advice.computed.table import PatternRegistry

IN_DENSE = re.compile(r"(?i)dense[\w./]*/(MatMul|Relu|BiasAdd|Tensordot)|Dense\.call|typeDense")
IS_TRANSPOSED = re.compile(r"(transpose_[ab]|adj_[xy]|adjoint_[ab]) *= *True")
TRANSPOSING_NODE = re.compile(r"(transpose_[ab]|adj_[xy])=true")
EQUATION = re.compile(r"""(?:equation=|einsum\()["']([A-Za-z,.]+)(?:->[A-Za-z.]*)?["']""")
REASONS = PatternRegistry()


@REASONS.on(
    r"Matrixsize-incompatible:In\[0\]:§,In\[1\]:§",
    r"In\[0\]mismatchIn\[1\]shape:\d+vs\.\d+:§§",
    r"In\[0\]andIn\[1\]hasdifferentndims:§vs\.§",
    r"musthavecompatiblebatchdimensions:§vs\.§",
    r"In\[0\]\.dim\(\d\)andIn\[1\]\.dim\(\d\)mustbethesame:§vs§",
)
def _while_running(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    return _product(*two_shapes(found), case)


@REASONS.on(
    r"Dimensionsmustbeequal,butare(\d+)and\d+for.{0,600}?MatMul.{0,2000}?withinputshapes",
    r"Shapemustbe(?:atleast)?rank2butisrank(\d)for.{0,600}?MatMul.{0,2000}?withinputshapes",
)
def _while_building(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    operands = operands_in(case.error.whole)
    is_a_product = "MatMul" in next(iter(case.error.op_names), "")
    return _product(operands[0], operands[1], case) if is_a_product and len(operands) > 1 else None


@REASONS.on(
    r"In\[([01])\]ndimsmustbe>=2:1(?!\d)",
    r"In\[([01])\]isnotamatrix\.Insteadithasshape\[\d+\]",
    r"In\[(0)\]andIn\[1\]ndimsmustbe==2:(1)",
)
def _no_matrix(found: re.Match[str], case: Case) -> ErrorAdvice:
    is_one = found.lastindex == 1
    return _vector(first=found[1] == "0", second=found[1] == "1" or not is_one, problem="")


@REASONS.on(r"In\[([01])\]ndimsmustbe>=2(?![:\d])", r"In\[([01])\]isnotamatrix(?!\.Instead)")
def _untold_rank(found: re.Match[str], case: Case) -> ErrorAdvice:
    """oneDNN and old releases name only the first operand that fails, and not its shape."""
    return _needs_matrices(is_the_first=found[1] == "0")


@REASONS.on(r"Argument`?([ab])`?passedto`?tf\.linalg\.matmul`?mustbeatleastrank2\.Received`?[ab]`?withshape§")
def _checked_in_python(found: re.Match[str], case: Case) -> ErrorAdvice:
    """From 2.22. The second operand is looked at only if the first is a matrix."""
    if not shape_of(found[2]):
        return _with_a_scalar("")
    return _needs_matrices(is_the_first=True) if found[1] == "a" else _vector(first=False, second=True, problem="")


def _with_a_scalar(problem: str) -> ErrorAdvice:
    return ErrorAdvice("product-with-scalar", f"{problem}tf.matmul does not accept a single number.", "Write a * b.")


def _needs_matrices(is_the_first: bool) -> ErrorAdvice:
    which, way = ("first", "tf.matmul(a[None], b)") if is_the_first else ("second", "tf.linalg.matvec(a, b)")
    return ErrorAdvice(
        "product-needs-matrices",
        f"tf.matmul needs matrices, but the {which} operand is not a matrix.",
        f"If it is a vector and the other operand is a matrix, write {way}. For two vectors, write "
        "tf.tensordot(a, b, 1). For a single number, write a * b.",
    )


def _vector(first: bool, second: bool, problem: str) -> ErrorAdvice:
    if first and second:
        cure = (
            "For their dot product, write tf.tensordot(a, b, 1). For their outer product, write tf.tensordot(a, b, 0)."
        )
        return ErrorAdvice(
            "product-of-vectors", f"{problem}tf.matmul needs matrices, but both operands are vectors.", cure
        )
    if second:
        cure = "Write tf.linalg.matvec(a, b). Or make the vector a column: tf.matmul(a, b[:, None])."
        return ErrorAdvice(
            "matrix-times-vector", f"{problem}tf.matmul needs matrices, but the second operand is a vector.", cure
        )
    cure = "Make the vector a row: tf.matmul(a[None], b). If it is one sample for a model, this adds the batch axis."
    return ErrorAdvice(
        "vector-times-matrix", f"{problem}tf.matmul needs matrices, but the first operand is a vector.", cure
    )


def _product(a: Shape, b: Shape, case: Case) -> ErrorAdvice | None:
    operands = f"The operands are {shown(a)} and {shown(b)}. "
    if not (a and b):
        return _with_a_scalar(operands)
    if min(len(a), len(b)) == 1:
        return _vector(first=len(a) == 1, second=len(b) == 1, problem=operands)
    batches = zip(reversed(a[:-2]), reversed(b[:-2]), strict=False)
    if clash := next(((x, y) for x, y in batches if x != y and {x, y}.isdisjoint((1, None))), None):
        return ErrorAdvice(
            "product-batches",
            f"{operands}The axes before the last two are batch axes. There, one operand has {clash[0]} and the other "
            f"has {clash[1]}.",
            "Give both operands the same batch size. To use one matrix for the whole batch, pass it with two axes. "
            "To multiply every pair of matrices, write tf.matmul(a[:, None], b[None]).",
        )
    if len(a) != len(b) and a[-1] == b[-2]:
        cure = "Write tf.tensordot(a, b, 1), which accepts operands of any rank."
        if len(b) > 2:  # tensordot would sum over the first axis of b.
            cure = 'Write tf.einsum("...ij,...jk->...ik", a, b), or give both operands the same batch axes.'
        return ErrorAdvice("product-ranks", f"{operands}This version multiplies only tensors with the same rank.", cure)
    if IN_DENSE.search(case.error.whole):
        return ErrorAdvice(
            "dense-features",
            f"A Dense layer was built for {b[-2]} features, but got {a[-1]}.",
            "If the data does not have the size that the model was built for, resize the images or prepare the "
            "features as you did for training. Or change Input's shape. If you use the layer on two inputs, create "
            "one layer for each input.",
        )
    problem = (
        f"You cannot multiply {shown(a)} by {shown(b)}: the first has {a[-1]} columns, but the second has {b[-2]} "
        "rows. These numbers must be equal."
    )
    if IS_TRANSPOSED.search(case.code) or TRANSPOSING_NODE.search(case.error.whole):
        problem = f"{operands}The call transposes one of them, and then their inner sizes differ."
        return ErrorAdvice(
            "product-transposed",
            problem,
            "If the inner sizes match without the transpose, remove it. Otherwise, check which operand needs the "
            "transpose.",
        )
    if a[-1] == b[-1]:
        elementwise = " To multiply element by element, write a * b." if a == b else ""
        cure = f"Transpose the second operand: tf.matmul(a, b, transpose_b=True).{elementwise}"
        return ErrorAdvice("product-transpose-second", problem, cure)
    if a[-2] == b[-2]:
        return ErrorAdvice(
            "product-transpose-first", problem, "Transpose the first operand: tf.matmul(a, b, transpose_a=True)."
        )
    if a[-2] == b[-1]:
        return ErrorAdvice("product-swapped", problem, "Swap the operands: tf.matmul(b, a).")
    return ErrorAdvice(
        "product-sizes",
        problem,
        f"If the second operand holds weights that you create, give it {a[-1]} rows. If the second operand is right, "
        f"give the first operand {b[-2]} columns. The data may not have the size that the code expects.",
    )


def _subscripts(case: Case) -> list[str]:
    """Those of each operand, if the paste has the equation."""
    found = EQUATION.search(case.error.whole) or EQUATION.search("".join(case.code.split()))
    return found[1].split(",") if found else []


def _einsum_sizes(letter: str | None, one: object, other: object, where: str) -> ErrorAdvice:
    named = f"The letter {letter}" if letter else "One letter of the equation"
    return ErrorAdvice(
        "einsum-sizes",
        f"{named} is an axis of size {one} in one operand, but an axis of size {other}{where}.",
        "A letter must have the same size everywhere. Write each operand's letters in the order of its axes. Use "
        "different letters for unrelated axes.",
    )


@REASONS.on(r"Expecteddimension(\d{1,18})ataxis(\d)oftheinputshaped§butgotdimension(\d{1,18})")
def _einsum_while_running(found: re.Match[str], case: Case) -> ErrorAdvice:
    wanted, axis, shape, given = int(found[1]), int(found[2]), shape_of(found[3]), found[4]
    fitting = {letters[axis] for letters in _subscripts(case)[1:] if len(letters) == len(shape) > axis}
    letter = fitting.pop() if len(fitting) == 1 and "." not in fitting else None
    advice = _einsum_sizes(letter, wanted, given, f" in {shown(shape)}")
    if shape.count(wanted) == 1:
        advice.cure = f"{advice.cure} In {shown(shape)}, the size {wanted} is on axis {shape.index(wanted)}."
    return advice


@REASONS.on(r"Dimensionsmustbeequal,butare(\d+)and(\d+)for.{0,600}?=Einsum\[")
def _einsum_while_building(found: re.Match[str], case: Case) -> ErrorAdvice:
    sizes: dict[str, set[int | None]] = {}
    for letters, shape in zip(_subscripts(case), operands_in(case.error.whole), strict=False):
        for letter, size in zip(letters, shape, strict=True) if len(letters) == len(shape) else ():
            sizes.setdefault(letter, set()).add(size)
    clashing = next((letter for letter, seen in sizes.items() if len(seen - {None}) > 1), None)
    return _einsum_sizes(clashing, found[1], found[2], " in another")


@REASONS.on(
    r"Expectedinput(?P<operand>\d)tohaverank(?P<letters>\d)butgot:(?P<rank>\d)",
    r"Shapemustberank(?P<letters>\d)butisrank(?P<rank>\d)for(?P<operand>\d)thinputandequation",
)
def _einsum_rank(found: re.Match[str], case: Case) -> ErrorAdvice:
    return ErrorAdvice(
        "einsum-rank",
        f"The equation has {found['letters']} letters for operand {int(found['operand']) + 1}, which has "
        f"{found['rank']} axes.",
        f"Write {found['rank']} letters for that operand, one for each axis. Three dots mean any batch axes: '...ij'.",
    )


@REASONS.on(r"Outputsubscriptscontainthelabel'?(\w)'?notpresent")
def _einsum_output(found: re.Match[str], case: Case) -> ErrorAdvice:
    return ErrorAdvice(
        "einsum-output-letter",
        f"The letter {found[1]} appears after the arrow, but not in any operand.",
        "After the arrow, list the letters of the operands' axes that you want to keep. To add an axis, use "
        "tf.expand_dims.",
    )
