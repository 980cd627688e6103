"""No answer makes SQLite build an index, or read all of a large table, unless a reason is given here.

An index holds no statistics, so SQLite plans for the small TensorFlow as it does for the real one.
"""

import pytest
from samples import write_files

from tfindex.faces.face_index import open_for_face
from tfindex.index import Index

HEADER = "tensorflow/core/kernels/blend_op.h"
GRAPH = 'node { name: "n" op: "MatMul" attr { key: "T" value { type: DT_FLOAT } } }'
OLD_SCRIPT = "import keras, tensorflow as tf\ntf.mul(tf.contrib.x, tf.blend(1, lr=2))\nkeras.layers.Blender().wrk()"
ERRORS = (
    "InvalidArgumentError: Ingredients differ in size: [2,3] vs. [4] [Op:Blend] name: ",
    "W op_kernel.cc:1] OP_REQUIRES failed at blend_op.h:12 : INVALID_ARGUMENT: Ingredients differ",
    "ValueError: The weight of a blend must not be negative, but it is -1.",
    "AttributeError: module 'tensorflow' has no attribute 'mul'",
    "AttributeError: 'Blender' object has no attribute 'wrk'",
)
NAMES = ("Blend", "tf.blend", "tf.math", "keras.layers.Blender", "Blender.work", "BaseBlendOp::Compute", HEADER)
# By the method of `Index` that each stands for, with what sets it apart.
ASKED = {
    "query": lambda index: [index.query(name, all=True) for name in (*NAMES, f"{HEADER}:10", "tf.mul")],
    "query for a device": lambda index: [index.query(name, device="GPU", dtype="half") for name in NAMES[:2]],
    "query misspelt": lambda index: [index.query(name) for name in ("tf.blnd", "BaseBlndOp", "BlendOp::Compte")],
    "doc": lambda index: [index.doc(name) for name in NAMES],
    "source": lambda index: [index.source(name) for name in NAMES],
    "callers": lambda index: [index.callers(name) for name in NAMES],
    "callees": lambda index: [index.callees(name) for name in NAMES],
    "callees to": lambda index: [index.callees("tf.blend", to=end) for end in ("kernel", "functor::Blend", "Fold")],
    "refs": lambda index: [index.refs(name, all=True) for name in NAMES],
    "search": lambda index: index.search("mixes two tensors"),
    "grep": lambda index: list(index.grep("Ingredients").lines),
    "list": lambda index: [index.list(name) for name in ("tf.math", "keras.layers.Blender")],
    "list of ops": lambda index: [index.list(ops=True, device="GPU", dtype="float32"), index.list(lite=True)],
    "complete": lambda index: [index.complete(start) for start in ("tf.ma", "Ble")],
    "explain": lambda index: [index.explain(text) for text in ERRORS],
    "check": lambda index: index.check(text=OLD_SCRIPT),
    "schema": lambda index: index.schema(),
    "info": lambda index: index.info(),
    "diff": lambda index: index.diff(index),
    "file": lambda index: [index.file(HEADER), index.outline(HEADER), index.name_at(HEADER, 10, 20)],
    "folder": lambda index: index.folder("tensorflow/core"),
    "grid": lambda index: [index.grid("Blend", "tf.math.blend"), index.requirements("Blend", "Blend")],
}
NOT_ASKED = {"diff_code", "close", "sql", "model", "header", "history"}
# With over 10,000 rows in a full index, or as many bytes as that would be.
LARGE = {"symbols", "docstrings", "api_names", "kernels", "kernel_types", "calls", "checks", "op_checks", "overrides"}
LARGE |= {"_refs", "_entry_ops", "_entry_calls", "_topics", "_file_words", "_other_names", "_unresolved"}
AN_INDEX = "an automatic index"
KERNEL_CLASSES = "Kernels have no index by class, and one pass over them takes a few milliseconds."
ALL_NAMES = "A misspelling is compared with every name."
EXCUSED = {
    ("query misspelt", "api_names"): ALL_NAMES,
    ("query misspelt", "symbols"): ALL_NAMES,
    ("callees to", "kernels"): KERNEL_CLASSES,
    ("query misspelt", "kernels"): KERNEL_CLASSES,
    ("complete", "kernels"): KERNEL_CLASSES,
    ("explain", "api_names"): ALL_NAMES,
    ("explain", "kernels"): KERNEL_CLASSES,
    ("explain", "checks"): "A log line gives only the end of its file's path.",
    ("grep", "_file_words"): "Any part of a word may be asked for. This pass saves reading the files.",
    **{("info", table): "It counts them." for table in ("symbols", "api_names", "kernels", "checks")},
    **{("diff", table): "It compares them all." for table in ("api_names", "kernels")},
}


def costly_parts(connection, statement):
    """From SQLite's program and not its worded plan, which calls a table by its alias."""
    tables = dict(connection.execute("SELECT rootpage, tbl_name FROM sqlite_master"))
    cursors, found = {}, set()
    for _, operation, cursor, page, *_ in connection.execute("EXPLAIN " + statement).fetchall():
        if operation in ("OpenRead", "ReopenIdx"):
            cursors[cursor] = tables.get(page)
        elif operation == "OpenAutoindex":
            found.add(AN_INDEX)
        elif operation in ("Rewind", "Last", "Count") and cursors.get(cursor) in LARGE:
            found.add(cursors[cursor])
    return found


def unexcused(db, title, ask):
    with open_for_face(db) as index:
        connection, statements = index._reader.connection, []
        connection.set_trace_callback(statements.append)
        ask(index)
        connection.set_trace_callback(None)
        own = [statement for statement in dict.fromkeys(statements) if not statement.startswith("--")]
        assert own
        parts = {part: " ".join(one.split()) for one in own for part in costly_parts(connection, one)}
    return {part: statement for part, statement in parts.items() if (title, part) not in EXCUSED}


@pytest.mark.parametrize("title", ASKED)
def test_an_answer_reads_only_the_rows_that_it_needs(small_world, title):
    assert unexcused(small_world.db, title, ASKED[title]) == {}


def test_a_model_reads_only_the_rows_that_it_needs(wheel, tmp_path):
    """Reading a graph takes the descriptors of a real TensorFlow."""
    write_files(tmp_path, {"graph.pbtxt": GRAPH})
    graph = tmp_path / "graph.pbtxt"
    assert unexcused(wheel.path, "model", lambda index: index.model(graph, device="GPU")) == {}
    assert unexcused(wheel.path, "header", lambda index: index.header([graph], proto_fileformat="textproto")) == {}


def test_every_method_is_asked():
    methods = {name for name in vars(Index) if not name.startswith("_")}
    assert methods - NOT_ASKED - {title.split()[0] for title in ASKED} == set()


@pytest.mark.parametrize(
    ("statement", "part"),
    [
        ("SELECT 1 FROM _refs AS r WHERE r.certain", "_refs"),
        ("SELECT 1 FROM ops CROSS JOIN op_args ON op_args.description = ops.summary", AN_INDEX),
    ],
)
def test_a_costly_statement_is_seen(small_world, statement, part):
    assert list(unexcused(small_world.db, "", lambda index: index._reader.rows(statement))) == [part]
