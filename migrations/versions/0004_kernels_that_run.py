"""Rewrites, each kernel's libraries, determinism and refusals, Lite's dtypes, and the ops that were seen to run."""

from alembic import op
from sqlalchemy import Column, ForeignKey, Integer, Text

revision = "0004"
down_revision = "0003"

# The text columns between a kernel's id and the place.
ABOUT_KERNELS = {
    "kernel_libraries": ("library",),
    "kernel_determinism": ("effect", "condition", "message"),
    "kernel_refusals": ("dtype", "message"),
}


def upgrade() -> None:
    for table, names in ABOUT_KERNELS.items():
        op.create_table(
            table,
            Column("kernel_id", Integer, ForeignKey("kernels.id")),
            *(Column(name, Text) for name in names),
            Column("path", Text, ForeignKey("files.path")),
            Column("line", Integer),
        )
        op.create_index(f"_by_{table}_kernel_id", table, ["kernel_id"])
    op.create_table(
        "op_rewrites",
        Column("op", Text, ForeignKey("ops.name")),
        Column("becomes", Text),
        Column("rewriter", Text),
        Column("condition", Text),
        Column("path", Text),
        Column("line", Integer),
        Column("neighbours", Text),
        Column("needs_onednn", Integer),
        Column("seen_with", Text),
    )
    op.create_index("_by_op_rewrites_op", "op_rewrites", ["op"])
    op.create_index("_by_op_rewrites_becomes", "op_rewrites", ["becomes"])
    op.create_table("lite_types", Column("name", Text, ForeignKey("lite_ops.name")), Column("dtype", Text))
    op.create_index("_by_lite_types_name", "lite_types", ["name"])
    op.add_column("_entry_ops", Column("observed", Integer))
    op.execute("DROP VIEW api_ops")
    op.execute(
        """
        CREATE VIEW api_ops AS
        SELECT name, op, rank, inferred, usual, works, observed FROM api_names JOIN _entry_ops ON entry = _entry
        """
    )
