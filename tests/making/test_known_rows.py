"""A change that moves rows of the real wheel's index must mean to.

known_rows.json has a checksum of each table, for the installations that it was recorded on. To see what moved, use
scripts/compare_indexes.py. To accept it, or to add an installation, run this test with TFINDEX_TEST_RECORD=1.
"""

import json
import os
import sqlite3
import sys
import zlib
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest

from tfindex.common.rows import TABLES

KNOWN = Path(__file__).with_name("known_rows.json")
# These also hold what depends on the machine, or on other packages' docstrings.
LEFT_OUT = {"meta", "files", "_blobs", "_file_words", "_columns", "docstrings", "_entry_docs", "op_rewrites"}
INPUTS = ("SELECT path, _size FROM files", "SELECT DISTINCT op, becomes, seen_with FROM op_rewrites ORDER BY 1, 2, 3")
PARSERS = ("tree-sitter", "tree-sitter-cpp", "tree-sitter-python")


def checksum(index, query):
    return f"{zlib.crc32(ascii(index.execute(query).fetchall()).encode()):08x}"


def installation_of(index):
    """All that the rows are made from."""
    meta = dict(index.execute("SELECT key, value FROM meta"))
    python = f"Python {sys.version_info.major}.{sys.version_info.minor}"
    inputs = " ".join([*map(version, PARSERS), *(checksum(index, query) for query in INPUTS)])
    return f"TensorFlow {meta['tensorflow_version']}, Keras {meta['keras_version']}, {python}, {inputs}"


def test_the_wheels_index_has_the_rows_that_were_recorded(wheel_build):
    known = json.loads(KNOWN.read_text(encoding="utf-8"))
    with closing(sqlite3.connect(wheel_build[0])) as index:
        installation = installation_of(index)
        if installation not in known and not os.environ.get("TFINDEX_TEST_RECORD"):
            pytest.skip(f"no rows are recorded for {installation}")
        tables = [table.name for table in TABLES.values() if table.name not in LEFT_OUT]
        found = {table: checksum(index, f"SELECT * FROM {table} NOT INDEXED") for table in tables}
    if os.environ.get("TFINDEX_TEST_RECORD"):
        known[installation] = found
        KNOWN.write_text(json.dumps(known, indent=1) + "\n", encoding="utf-8")
    assert [table for table in tables if found[table] != known[installation].get(table)] == []
