"""What the writers and the readers of an index agree on, and how to open one for reading."""

import os
import sqlite3

from tfindex.common.errors import TfindexError

APPLICATION_ID = int.from_bytes(b"tfix")  # Stands at byte 68 of the file.
LEAST_SQLITE = (3, 16)  # For `pragma_table_info(...)`. Its FTS5 and JSON parts are needed too.
# How SQLite says that it lacks a part. The index is sound then, and building it again would not help.
LACKING = ("no such module", "no such function", "no such table: json_each", "no such tokenizer")
FIRST_REVISION = "0001"  # It has no references.
REVISION = "0004"  # The head of migrations/.
# The formats that are read, with the relations that each added. An older index is left as it is until the next build.
ADDED_RELATIONS = {
    FIRST_REVISION: "",
    "0002": "refs _refs _unresolved bases overrides bindings lite_ops log_lines settings _other_names "
    "_argument_renames _entry_calls _passages",
    "0003": "releases history op_files op_check_args _entry_docs _forms",
    REVISION: "op_rewrites kernel_libraries kernel_determinism kernel_refusals lite_types "
    "_atlas_files _atlas_checks _atlas_phrases _atlas_op_files",
}
# The two halves of an index are linked at the same time, so each numbers its rows in its own range.
FIRST_PYTHON_ID = 1
FIRST_CPP_ID = 8_000_001
FILE_SHIFT, LINE_SHIFT = 32, 12  # Of `_refs.place`.
ROLES = ("use", "call", "base", "import", "type", "write")
INSTALLATION_MARKER = "tensorflow/__init__.py"  # Every install or upgrade rewrites it.
STALE_KERAS = "tensorflow/python/keras/"  # A private, outdated copy.
# The value of `kernels.on_host`.
ON_HOST = """
    device != 'CPU' AND host_memory NOT NULL AND NOT EXISTS (
        SELECT 1 FROM op_args
        WHERE op_args.op = kernels.op AND NOT instr(',' || host_memory || ',', ',' || op_args.name || ','))
    AND EXISTS (SELECT 1 FROM op_args WHERE op_args.op = kernels.op)
"""
ATLAS = "atlas"  # In the column `provenance`.
OWN_KERNEL = 2  # In `kernels._expected`.
XLA_PLACEHOLDER_CLASS = "XlaJitOp"  # What the runtime calls every XLA kernel.
XLA_DEVICES = ("XLA_CPU_JIT", "XLA_GPU_JIT")
WORD_BYTES = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256)).lower()


class DamagedIndexError(TfindexError):
    pass


def unreadable(path: str, error: sqlite3.DatabaseError) -> TfindexError:
    if is_busy(error):
        return TfindexError(f"Another program is writing to {path}. Let it finish, or close it, and try again.")
    if str(error).startswith(LACKING):
        return _unfit_sqlite(f"which cannot read the index ({error})")
    return DamagedIndexError(f'The index {path} is damaged ({error}). Run `tfindex build --force --db "{path}"`.')


def _unfit_sqlite(fault: str) -> TfindexError:
    return TfindexError(
        f"This Python has SQLite {sqlite3.sqlite_version}, {fault}. tfindex needs SQLite "
        f"{'.'.join(map(str, LEAST_SQLITE))} or newer, with FTS5 and JSON. Install tfindex under a Python that has "
        "one, such as those of python.org, conda or uv; `build --python` still indexes this one's TensorFlow."
    )


def is_busy(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def words_of(text: bytes) -> list[bytes]:
    """The lower-case ASCII words by which `grep` rules files out."""
    return text.translate(WORD_BYTES).split()


def read_only_uri(path: str) -> str:
    escaped = path.replace("%", "%25").replace("?", "%3F").replace("#", "%23").replace(os.sep, "/")
    return f"file://{'' if escaped.startswith('/') else '/'}{escaped}?mode=ro"


def revision_of(connection: sqlite3.Connection) -> str:
    return str(connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0])


def relations_after(revision: str) -> list[str]:
    """Those that an index of this format lacks. A table of such a name in it is its user's own."""
    return [name for later, names in ADDED_RELATIONS.items() if later > revision for name in names.split()]


def stem_of(path: str) -> str:
    """By which a file is looked up: `gather_op` for `kernels/Gather_op.cu.cc`."""
    return path.rpartition("/")[2].partition(".")[0].lower()


def open_read_only(path: str) -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < LEAST_SQLITE:
        raise _unfit_sqlite("which is too old")
    try:
        with open(path, "rb") as file:
            header = file.read(72)
    except FileNotFoundError:
        raise TfindexError(f'There is no index at {path}. Run `tfindex build --db "{path}"` to make it.') from None
    except OSError as error:
        raise TfindexError(f"Cannot read {path}: {error.strerror}. --db takes an index file.") from None
    if not header.startswith(b"SQLite format 3") or int.from_bytes(header[68:]) != APPLICATION_ID:
        raise TfindexError(f"{path} is not a tfindex index, and was left as it is. Give --db another path.")
    connection = sqlite3.connect(read_only_uri(path), uri=True, check_same_thread=False)
    try:
        revision = revision_of(connection)
    except sqlite3.DatabaseError as error:
        connection.close()
        raise unreadable(path, error) from None
    if revision not in ADDED_RELATIONS:
        connection.close()
        raise TfindexError(
            f"{path} was written by a newer tfindex (format {revision}; this one reads {REVISION}). "
            "Upgrade tfindex, or build another index with --db."
        )
    return connection
