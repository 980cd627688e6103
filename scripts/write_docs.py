"""Writes commands.md, rules.md and schema.md in docs/ from the code. A test fails when they are out of date."""

from itertools import groupby
from pathlib import Path

import typer.main

from tfindex.asking.check.rules.catalog import SUMMARIES
from tfindex.faces.cli.app import app
from tfindex.making.store import schema

DOCS = Path(__file__).parents[1] / "docs"
COMMON_FLAGS = ("--db", "--json", "--help")

COMMANDS_HEAD = """\
# Commands

<!-- Made by scripts/write_docs.py. -->

Every command takes `--db INDEX`: a path, or the TensorFlow version of an index in the cache. Without it,
a command uses `TFINDEX_DB`, else the index of the TensorFlow in the running or the activated environment, else the
one built last. One from `build --release` is taken only if there is no other.
Every command that answers takes `--json`.
Answers go to standard output; progress and warnings go to standard error.

| exit status | meaning |
|---|---|
| 0 | Answered. "No kernel for that dtype" is an answer, and so is where a removed name went. |
| 1 | Nothing found, perhaps with suggestions. `check`: something will fail or differ. |
| 2 | Bad use or bad input. |

Once `run` or `trace` has started a script, the status is the script's.

| variable | effect |
|---|---|
| `TFINDEX_DB` | The default for `--db`. |
| `TFINDEX_CACHE` | The folder of indexes, sources and environments. Default: `tfindex` in the user's cache folder. |
| `TFINDEX_PROBE_TIMEOUT` | Seconds that `build` waits for TensorFlow to import. Default: 180. |
| `TF_USE_LEGACY_KERAS` | If set during `build`, `tf.keras` means tf_keras, as it does in TensorFlow. |
| `NO_COLOR` | No colour. There is none in a pipe either. |
| `VISUAL`, `EDITOR` | The editor that `open` starts. |

`tfindex --install-completion` sets up completion of commands, ops and public names in your shell.
"""
RULES_HEAD = """\
# Rules of `check`

<!-- Made by scripts/write_docs.py. -->

Each finding ends with the name of its rule. `--ignore RULE` silences a rule everywhere, and the comment
`# tfindex: ignore[RULE]` on one line. `--fix` then makes none of that rule's edits, and no longer holds back for it.

| rule | what it finds |
|---|---|
"""
SCHEMA_HEAD = """\
# Schema

<!-- Made by scripts/write_docs.py. -->

An index is one SQLite file that any client can open. These relations and columns stay in every later release.
Those whose names begin with `_` are internal and may change. Unknown is NULL. [sql.md](sql.md) has examples.
"""


def commands_page():
    parts = [COMMANDS_HEAD]
    for name, command in typer.main.get_command(app).commands.items():
        rows, usage = [], [f"tfindex {name}"]
        for parameter in command.params:
            if parameter.param_type_name == "argument":
                label = parameter.name.upper() + "..." * (parameter.nargs < 0)
                usage.append(label if parameter.required else f"[{label}]")
            elif parameter.opts[0] in COMMON_FLAGS or parameter.hidden:
                continue
            else:
                value = parameter.metavar or ("table|csv|markdown|json" if "--format" in parameter.opts else "")
                label = f"{', '.join(parameter.opts)} {value}".strip().replace("|", "\\|")
            default = f" Default: `{parameter.default}`." if parameter.default else ""
            rows.append(f"| `{label}` | {parameter.help}{default} |\n")
        table = "\n| argument | meaning |\n|---|---|\n" + "".join(rows) if rows else ""
        parts.append(f"## {name}\n\n`{' '.join(usage)}`\n\n{command.help}\n{table}")
    return "\n".join(parts)


def rules_page():
    return RULES_HEAD + "".join(f"| `{name}` | {summary} |\n" for name, summary in SUMMARIES.items())


def schema_page():
    tables = [table for name, table in schema.metadata.tables.items() if not name.startswith("_")]
    links = {(key.column.table.name, table.name) for table in tables for key in table.foreign_keys}
    links |= {("api_names", "api_ops"), ("ops", "api_ops")}
    lines = (f'    {one} ||--o{{ {many} : ""\n' for one, many in sorted(links) if one != "files" or many == "symbols")
    parts = [SCHEMA_HEAD, f"```mermaid\nerDiagram\n{''.join(lines)}```\n\nEvery `path` refers to `files.path`.\n"]
    for relation, described in groupby(schema.comments(), key=lambda row: row[0]):
        (_, _, about), *columns = described
        rows = "".join(f"| `{name}` | {comment} |\n" for _, name, comment in columns)
        parts.append(f"## {relation}\n\n{about}\n\n| column | meaning |\n|---|---|\n{rows}")
    return "\n".join(parts)


PAGES = {"commands.md": commands_page, "rules.md": rules_page, "schema.md": schema_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page(), encoding="utf-8")
