"""Takes the atlas's facts from an index that has the sources: names and paths, and none of their code or text."""

import json
import re
from collections import Counter, defaultdict
from itertools import groupby

from tfindex.common.fingerprints import WORD, fingerprints_of, letters_of, runs_in
from tfindex.common.history.releases import numbers_of
from tfindex.common.kernels import ANY_OP, ENUM_IN_NAME, GENERATED, NO_SEED
from tfindex.making.link.cpp.atlas import tables
from tfindex.making.link.cpp.atlas.tables import (
    LITE_FOLDER,
    LITE_NAMESPACE,
    MESSAGES_FOLDER,
    NAMESPACE,
    OPS_FOLDER,
    short_path,
)

# These stand for a condition that the index has as code.
SOME_CALLS = "the call leads to its test"
A_FURTHER_TEST = "a further test passes"
CODE = re.compile(r"\(|\b[A-Z][a-z]+[A-Z]\w+\b(?<!MaxPool)(?<!MaxPool3D)")
SELF_LOCATING = ("Fatal", "Lite")  # Their messages begin with their file.
MAX_OPS_OF_A_FILE = 100
LOOK_ALIKE_SHARE = 0.5  # Of a message's letters.
# Few of the errors that people meet come from these, and the atlas has to stay small.
SELDOM_RUN = re.compile(
    r"/(tpu|dtensor|tfrt|ir|mlir|grappler|tf2tensorrt|distributed_runtime|runtime_fallback|examples|c/experimental)/"
    r"|^third_party/(?!xla/xla/tsl/(lib/io|platform|util)/)"
)


def draw(index):
    """`index` is a connection whose rows have named columns."""
    (version,) = index.execute("SELECT value FROM meta WHERE key = 'source_version'").fetchone()
    if version is None:
        raise SystemExit("That index has no sources. Build one with --source.")
    atlas = tables.Atlas(
        release=".".join(map(str, numbers_of(version))),
        ops=list(_ops(index)),
        kernels=list(_kernels(index)),
        rewrites=list(_rewrites(index)),
        lite_ops=list(_lite_ops(index)),
        checks={},
        moves=[],
    )
    return atlas._replace(checks=dict(_checks(index, tables.files_of_ops(atlas))))


def _symbol(index, symbol_id):
    """Its name without the outer namespace, and its file."""
    row = index.execute("SELECT qualified_name, path FROM symbols WHERE id = ?", [symbol_id]).fetchone()
    return (row["qualified_name"].removeprefix(NAMESPACE), row["path"]) if row else (None, None)


def _ops(index):
    for op in index.execute("SELECT ops.* FROM ops JOIN files USING (path) WHERE files.origin = 'source' ORDER BY 1"):
        name, path = _symbol(index, op["shape_function_id"])
        if name and op["shape_function"] != "lambda":
            shape_function = f"{name}@{short_path(path, OPS_FOLDER)}"
        else:
            shape_function = op["shape_function"] if re.fullmatch(r"[\w:]+", op["shape_function"] or "") else ""
        yield tables.AtlasOp(op["name"], short_path(op["path"], OPS_FOLDER), "1" if op["flex"] else "", shape_function)


def _kernels(index):
    groups = defaultdict(list)
    for kernel in index.execute(
        """
        SELECT kernels.* FROM kernels JOIN files USING (path) WHERE files.origin = 'source' AND class_name NOT NULL
        ORDER BY in_runtime DESC, _expected DESC, id
        """
    ):
        family = tables.family_of(kernel["device"])
        class_key = "" if family == "XLA" else tables.class_key(kernel["class_name"])
        groups[kernel["op"], family, kernel["label"] or "", class_key].append(kernel)
    for _, kernels in sorted(groups.items()):
        entries = {}
        for kernel in (one for one in kernels if one["in_runtime"] == kernels[0]["in_runtime"]):
            entries.setdefault(tables.signature_of(json.loads(kernel["_constraints"])), _kernel(index, kernel))
        usual, *special = (entry for entry, _ in Counter(entries.values()).most_common())
        yield usual
        for entry in special:
            yield entry._replace(only_for=" ".join(signature for signature, one in entries.items() if one == entry))


def _kernel(index, kernel):
    class_key = tables.class_key(kernel["class_name"])
    entry = tables.AtlasKernel(
        op=kernel["op"],
        device=tables.family_of(kernel["device"]),
        label=kernel["label"] or "",
        class_name=class_key,
        only_for="",
        file="",
    )
    class_name, class_path = _symbol(index, kernel["class_id"])
    if class_name is None or class_name.rpartition("::")[2] != class_key:  # An alias, or one class for each dtype.
        class_name, class_path = class_key, None

    def at(path):
        return f"@{short_path(path, entry.folder)}"

    def symbol(symbol_id):
        name, path = _symbol(index, symbol_id)
        if name is None or re.search(ENUM_IN_NAME, name):
            return ""
        return (name.removeprefix(class_name) if name.startswith(f"{class_name}::") else name) + at(path)

    def rows(relation):
        return index.execute(f"SELECT * FROM {relation} WHERE kernel_id = ? ORDER BY rowid", [kernel["id"]])

    libraries = (row["library"] + at(row["path"]) for row in rows("kernel_libraries") if row["library"] != GENERATED)
    return entry._replace(
        class_name=class_name,
        file=short_path(kernel["path"], entry.folder),
        class_at=at(class_path) if class_path else "",
        method=symbol(kernel["method_id"]),
        logic=symbol(kernel["logic_id"]),
        functor=symbol(kernel["functor_id"]),
        libraries=";".join(libraries),
        cuda=short_path(kernel["cuda_path"], entry.folder) if kernel["cuda_path"] else "",
        determinism=";".join(_determinism(row) + at(row["path"]) for row in rows("kernel_determinism")),
        refusals=";".join((row["dtype"] or "") + at(row["path"]) for row in rows("kernel_refusals") if row["message"]),
    )


def _determinism(row):
    if row["effect"] == "changes":
        words = row["message"]
    else:
        words = row["condition"] if row["condition"] in (None, NO_SEED) else SOME_CALLS
    return f"{row['effect']}: {words}" if words else row["effect"]


def _rewrites(index):
    rows = index.execute("SELECT * FROM op_rewrites WHERE path NOT NULL OR rewriter = 'lite' ORDER BY op, rowid")

    def rule_of(row):
        return row["op"], row["path"], row["line"], row["rewriter"] == "lite" or row["becomes"]

    for _, (rule, *others) in groupby(rows, key=rule_of):
        clauses = (rule["condition"] or "").split(", and ")
        in_words = dict.fromkeys(A_FURTHER_TEST if CODE.search(clause) else clause for clause in clauses)
        yield tables.AtlasRewrite(
            op=rule["op"],
            rewriter=rule["rewriter"],
            becomes=" ".join(row["becomes"] for row in (rule, *others) if row["becomes"]),
            file=short_path(rule["path"], tables.rewrites_folder(rule["rewriter"])) if rule["path"] else "",
            condition=", and ".join(in_words),
            needs_onednn="1" if rule["needs_onednn"] else "",
            neighbours=rule["neighbours"] or "",
        )


def _lite_ops(index):
    def function(symbol_id):
        name, path = _symbol(index, symbol_id)
        return f"{name.removeprefix(LITE_NAMESPACE)}@{short_path(path, LITE_FOLDER)}" if name else ""

    for op in index.execute("SELECT * FROM lite_ops WHERE path NOT NULL ORDER BY name"):
        dtypes = index.execute("SELECT dtype FROM lite_types WHERE name = ? ORDER BY rowid", [op["name"]])
        yield tables.AtlasLiteOp(
            name=op["name"],
            builtin="1" if op["builtin"] else "",
            min_version=str(op["min_version"]),
            max_version=str(op["max_version"]),
            file=short_path(op["path"], LITE_FOLDER),
            registration=function(op["registration_id"]),
            prepare=function(op["prepare_id"]),
            eval=function(op["eval_id"]),
            dtypes=" ".join(dtype for (dtype,) in dtypes),
        )


def _checks(index, files_of_ops):
    reaching = defaultdict(lambda: defaultdict(set))
    for path, stage, op in index.execute(
        "SELECT path, stage, op FROM op_checks JOIN checks ON id = check_id WHERE _template NOT NULL"
    ):
        if (op, path, stage) not in files_of_ops:
            reaching[path][stage].add(op)
    for path, checks in groupby(_charted_checks(index), key=lambda row: row["path"]):
        stages = {
            stage: ANY_OP if len(ops) > MAX_OPS_OF_A_FILE else " ".join(sorted(ops))
            for stage, ops in reaching[path].items()
        }
        yield tables.AtlasFile(short_path(path, MESSAGES_FOLDER), **stages), list(dict.fromkeys(map(_check, checks)))


def _charted_checks(index):
    """Of code that is seldom run, only those whose message could be taken for another file's."""
    rows = index.execute(
        """
        SELECT path, error, _template FROM checks JOIN files USING (path)
        WHERE files.origin = 'source' AND language = 'cpp' AND _template NOT NULL AND error NOT NULL ORDER BY path, line
        """
    )
    checks = [row for row in rows if row["error"] not in SELF_LOCATING and _phrases(row)]
    by_longest_phrase = defaultdict(list)
    for row in checks:
        if row["path"].endswith(".h") or not SELDOM_RUN.search(row["path"]):
            by_longest_phrase[max(_phrases(row))].append(row)

    def has_a_look_alike(row):
        words = WORD.findall(" ".join(json.loads(row["_template"])[::2]))
        runs = {run.fingerprint for run in runs_in(words)}
        return any(
            other["path"] != row["path"]
            and runs.issuperset(_phrases(other))
            and sum(map(letters_of, _phrases(other))) >= LOOK_ALIKE_SHARE * sum(map(len, words))
            for run in runs
            for other in by_longest_phrase.get(run, ())
        )

    return [row for row in checks if not SELDOM_RUN.search(row["path"]) or has_a_look_alike(row)]


def _phrases(row):
    return fingerprints_of(json.loads(row["_template"]))


def _check(row):
    template = json.loads(row["_template"])
    marks = len("".join(WORD.sub("", "".join(template[::2])).split()))
    return tables.AtlasCheck(
        fingerprints=" ".join(map(tables.written_fingerprint, fingerprints_of(template))),
        marks=str(marks or ""),
        error="" if row["error"] == tables.USUAL_ERROR else row["error"],
    )
