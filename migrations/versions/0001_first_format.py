"""The first format."""

from alembic import op
from sqlalchemy import Column, Float, ForeignKey, Integer, LargeBinary, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.execute(f"PRAGMA application_id = {int.from_bytes(b'tfix')}")
    op.create_table("meta", Column("key", Text, primary_key=True), Column("value", Text))
    op.create_table(
        "files",
        Column("path", Text, primary_key=True),
        Column("full_path", Text),
        Column("language", Text),
        Column("origin", Text),
        Column("problem", Text),
        Column("_size", Integer),
        Column("_modified_ns", Integer),
        Column("_stem", Text),
    )
    op.create_index("_by_files_stem", "files", ["_stem"])
    op.create_table(
        "symbols",
        Column("id", Integer, primary_key=True),
        Column("language", Text),
        Column("kind", Text),
        Column("name", Text),
        Column("qualified_name", Text),
        Column("signature", Text),
        Column("path", Text, ForeignKey("files.path")),
        Column("line", Integer),
        Column("end_line", Integer),
        Column("declaration", Integer),
        Column("bases", Text),
        Column("_folded", Text),
    )
    op.create_index("_by_symbols_folded", "symbols", ["_folded"])
    op.create_index("_by_symbols_name", "symbols", ["name"])
    op.create_table(
        "docstrings",
        Column("symbol_id", Integer, ForeignKey("symbols.id"), primary_key=True),
        Column("summary", Text),
        Column("text", Text),
    )
    op.create_table(
        "api_names",
        Column("name", Text),
        Column("kind", Text),
        Column("symbol_id", Integer, ForeignKey("symbols.id")),
        Column("path", Text, ForeignKey("files.path")),
        Column("line", Integer),
        Column("deprecated", Integer),
        Column("deprecation", Text),
        Column("canonical", Integer),
        Column("_entry", Integer),
        Column("_preference", Integer),
        Column("_tail", Text),
    )
    op.create_index("_by_api_names_entry", "api_names", ["_entry"])
    op.create_index("_by_api_names_name", "api_names", ["name"])
    op.create_index("_by_api_names_tail", "api_names", ["_tail", "_preference"])
    op.create_table(
        "ops",
        Column("name", Text, primary_key=True),
        Column("summary", Text),
        Column("category", Text),
        Column("in_runtime", Integer),
        Column("path", Text, ForeignKey("files.path")),
        Column("line", Integer),
        Column("description", Text),
        Column("deprecation", Text),
        Column("stateful", Integer),
        Column("shape_function", Text),
        Column("shape_function_id", Integer, ForeignKey("symbols.id")),
        Column("_end_line", Integer),
        Column("_folded", Text),
    )
    op.create_index("_by_ops_folded", "ops", ["_folded"])
    op.create_table(
        "op_args",
        Column("op", Text, ForeignKey("ops.name")),
        Column("name", Text),
        Column("type", Text),
        Column("description", Text),
        Column("direction", Text),
        Column("position", Integer),
    )
    op.create_index("_by_op_args_op", "op_args", ["op"])
    op.create_table(
        "op_attrs",
        Column("op", Text, ForeignKey("ops.name")),
        Column("name", Text),
        Column("type", Text),
        Column("description", Text),
        Column("default_value", Text),
        Column("allowed", Text),
        Column("position", Integer),
    )
    op.create_index("_by_op_attrs_op", "op_attrs", ["op"])
    op.create_table(
        "wrappers", Column("op", Text, ForeignKey("ops.name")), Column("symbol_id", Integer, ForeignKey("symbols.id"))
    )
    op.create_index("_by_wrappers_op", "wrappers", ["op"])
    op.create_index("_by_wrappers_symbol_id", "wrappers", ["symbol_id"])
    op.create_table(
        "kernels",
        Column("id", Integer, primary_key=True),
        Column("op", Text, ForeignKey("ops.name")),
        Column("device", Text),
        Column("label", Text),
        Column("priority", Integer),
        Column("class_name", Text),
        Column("in_runtime", Integer),
        Column("guard", Text),
        Column("path", Text, ForeignKey("files.path")),
        Column("line", Integer),
        Column("method_path", Text, ForeignKey("files.path")),
        Column("method_line", Integer),
        Column("class_id", Integer, ForeignKey("symbols.id")),
        Column("method_id", Integer, ForeignKey("symbols.id")),
        Column("logic_id", Integer, ForeignKey("symbols.id")),
        Column("functor_id", Integer, ForeignKey("symbols.id")),
        Column("cuda_path", Text, ForeignKey("files.path")),
        Column("cuda_line", Integer),
        Column("host_memory", Text),
        Column("_constraints", Text),
        Column("_runtime_class", Text),
        Column("_expected", Integer),
    )
    op.create_index("_by_kernels_class_id", "kernels", ["class_id"])
    op.create_index("_by_kernels_method_id", "kernels", ["method_id"])
    op.create_index("_by_kernels_op", "kernels", ["op"])
    op.create_table(
        "kernel_types",
        Column("kernel_id", Integer, ForeignKey("kernels.id")),
        Column("attr", Text),
        Column("dtype", Text),
    )
    op.create_index("_by_kernel_types_kernel_id", "kernel_types", ["kernel_id"])
    op.create_table(
        "gradients",
        Column("op", Text, ForeignKey("ops.name")),
        Column("language", Text),
        Column("function", Text),
        Column("path", Text, ForeignKey("files.path")),
        Column("line", Integer),
        Column("symbol_id", Integer, ForeignKey("symbols.id")),
    )
    op.create_index("_by_gradients_op", "gradients", ["op"])
    op.create_index("_by_gradients_symbol_id", "gradients", ["symbol_id"])
    op.create_table(
        "calls",
        Column("caller_id", Integer, ForeignKey("symbols.id")),
        Column("callee_id", Integer, ForeignKey("symbols.id")),
        Column("line", Integer),
    )
    op.create_index("_by_calls_callee_id", "calls", ["callee_id"])
    op.create_index("_by_calls_caller_id", "calls", ["caller_id"])
    op.create_table(
        "renames",
        Column("old", Text, primary_key=True),
        Column("new", Text),
        Column("available", Integer),
        Column("_tail", Text),
    )
    op.create_index("_by_renames_tail", "renames", ["_tail"])
    op.create_table(
        "checks",
        Column("id", Integer, primary_key=True),
        Column("symbol_id", Integer, ForeignKey("symbols.id")),
        Column("condition", Text),
        Column("message", Text),
        Column("path", Text, ForeignKey("files.path")),
        Column("line", Integer),
        Column("end_line", Integer),
        Column("error", Text),
        Column("_template", Text),
    )
    op.create_index("_by_checks_symbol_id", "checks", ["symbol_id"])
    op.create_table(
        "op_checks",
        Column("op", Text, ForeignKey("ops.name")),
        Column("check_id", Integer, ForeignKey("checks.id")),
        Column("stage", Text),
        Column("distance", Integer),
    )
    op.create_index("_by_op_checks_check_id", "op_checks", ["check_id"])
    op.create_index("_by_op_checks_op", "op_checks", ["op"])
    op.create_table(
        "_entry_ops",
        Column("entry", Integer),
        Column("op", Text, ForeignKey("ops.name")),
        Column("rank", Integer),
        Column("inferred", Integer),
        Column("score", Float),
        Column("fit", Float),
        Column("via", Text),
    )
    op.create_index("_by_entry_ops_entry", "_entry_ops", ["entry", "rank"])
    op.create_index("_by_entry_ops_op", "_entry_ops", ["op", "fit"])
    op.create_table(
        "_topics",
        Column("id", Integer, primary_key=True),
        Column("name", Text),
        Column("kind", Text),
        Column("symbol_id", Integer),
        Column("preference", Integer),
    )
    op.create_table("_file_words", Column("path", Text), Column("words", LargeBinary))
    op.create_table("_blobs", Column("key", Text, primary_key=True), Column("data", LargeBinary))
    op.create_table("_columns", Column("relation", Text), Column("name", Text), Column("comment", Text))
    op.execute(
        """
        CREATE VIEW api_ops AS
        SELECT name, op, rank, inferred FROM api_names JOIN _entry_ops ON entry = _entry
        """
    )
    op.execute("CREATE VIRTUAL TABLE _topic_words USING fts5(name, summary, text, content='', tokenize=porter)")
    op.execute("CREATE VIRTUAL TABLE _check_words USING fts5(text, content='')")
