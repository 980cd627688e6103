"""Writes an atlas as text: one fact a line, in a fixed order."""

from tfindex.making.link.cpp.atlas.tables import FILE_OF_A_NAME

HEADS = {
    "release": "The release whose sources the atlas was drawn from.",
    "ops": """
        op | the file of its REGISTER_OP | 1 if Flex allows it | its shape function
        Files are under tensorflow/core/ops.
        """,
    "kernels": """
        op | device | label | class | the dtypes, if another row of this class serves the rest | the registering file |
        `@` and the class's file | method | own logic | functor | libraries | CUDA file | determinism | refused dtypes
        Files are under tensorflow/core/kernels, or tensorflow/compiler/tf2xla/kernels for XLA.
        A name that begins with `::` is the class's own.
        """,
    "rewrites": """
        op | rewriter | what it becomes | the rule's file | condition | 1 if it needs oneDNN | its neighbours
        Files are under tensorflow/core, or tensorflow/compiler/mlir/lite/transforms for Lite.
        """,
    "lite": """
        op | 1 if builtin | oldest version | newest | the registering file | Register_ | Prepare | Eval | dtypes
        Files are under tensorflow/lite/kernels.
        """,
    "messages": """
        file | the other ops that reach its checks: on a CPU | in the shape function | on a GPU | under XLA
        Then, for each of its messages: | the fingerprints of its phrases | its other characters | its error
        Files are under tensorflow/core. No error means InvalidArgument, and `*` very many ops.
        """,
    "moves": """
        file | the releases whose Linux wheel shows that it was not there | its folder in those, if that is known
        Files are under tensorflow/core/kernels.
        """,
}


def _with_few_files(row):
    last = row.file

    def shortened(written):
        nonlocal last
        is_new, last = written[1] != last, written[1]
        return written[0] if is_new else "@"

    return [FILE_OF_A_NAME.sub(shortened, cell) for cell in row]


def write_atlas(atlas, folder):
    messages = [row for file, checks in atlas.checks.items() for row in (file, *(("", *check) for check in checks))]
    rows = {
        "release": [(atlas.release,)],
        "ops": map(_with_few_files, atlas.ops),
        "kernels": map(_with_few_files, atlas.kernels),
        "rewrites": atlas.rewrites,
        "lite": map(_with_few_files, atlas.lite_ops),
        "messages": messages,
        "moves": atlas.moves,
    }
    for name, head in HEADS.items():
        lines = [
            f"# {line.strip()}"
            for line in ["Made by scripts/atlas. tables.py tells how files are written.", *head.strip().splitlines()]
        ]
        lines += ["|".join(row).rstrip("|") for row in rows[name]]
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
