"""The relations of an index. docs/schema.md and `tfindex sql --schema` are made from these comments.

Names that begin with `_` are internal. A change here needs a migration in migrations/versions.
"""

from typing import Any, NamedTuple

from sqlalchemy import Column, Float, ForeignKey, Index, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()


def _text(name: str, comment: str, refers: str | None = None, key: bool = False) -> Column[Any]:
    return Column(name, Text, *([ForeignKey(refers)] if refers else []), comment=comment, primary_key=key)


def _integer(name: str, comment: str, refers: str | None = None, key: bool = False) -> Column[Any]:
    return Column(name, Integer, *([ForeignKey(refers)] if refers else []), comment=comment, primary_key=key)


def _place(what: str) -> list[Column[Any]]:
    return [_text("path", f"The file of {what}.", "files.path"), _integer("line", "Its line, counted from 1.")]


def _atlas_place(what: str) -> list[Column[Any]]:
    """Its file need not be in `files`."""
    return [_text("path", f"The file of {what}."), _integer("line", "Its line, counted from 1; NULL from the atlas.")]


def _provenance() -> Column[Any]:
    return _text("provenance", "`atlas` if the atlas stood in for absent sources; NULL if this build read them.")


def _op() -> Column[Any]:
    return _text("op", "The op's name.", "ops.name")


def _in_runtime() -> Column[Any]:
    return _integer("in_runtime", "1 if the installation has it, 0 if only the sources do, NULL if it was not asked.")


def _table(name: str, comment: str, *columns: Column[Any], indexes: tuple[str, ...] = ()) -> Table:
    lookups = [Index(f"_by_{name}_{keys.split()[0]}".replace("__", "_"), *keys.split()) for keys in indexes]
    return Table(name, metadata, *columns, *lookups, comment=comment)


_table(
    "meta",
    "What was indexed.",
    _text(
        "key",
        "`tensorflow_version`, `keras_version`, `source_version`, `devices` (that the wheel is built for), "
        "`onednn` (`on` or `off` by default, where it was built), `atlas_release`, `atlas_certainty` (`known` or "
        "`likely`), `repository_url` (put a `path` behind it)...",
        key=True,
    ),
    _text("value", "NULL if unknown."),
)
_table(
    "files",
    "Every indexed file.",
    _text("path", "Relative to its root, with forward slashes.", key=True),
    _text("full_path", "Where the file was at build time."),
    _text("language", "`python` or `cpp`."),
    _text("origin", "`wheel`, `source` or `extra`."),
    _text("problem", "Why the file is indexed in part or not at all; else NULL."),
    _integer("_size", "With `_modified_ns`, tells that an answer is stale."),
    _integer("_modified_ns", "The file's modification time."),
    _text("_stem", "The file's name in lower case, up to its first dot."),
    _integer("_id", "Its number in `_refs.place`."),
    indexes=("_stem", "_id"),
)
_table(
    "symbols",
    "Every definition in either language, and declarations. Ids change from one build to the next; keys do not.",
    _integer("id", "Referred to by the other relations.", key=True),
    _text("language", "`python` or `cpp`."),
    _text(
        "kind",
        "`module`, `class`, `function`, `method`, `property`, `attribute`, `constant`; in C++ also `namespace`, "
        "`struct`, `enum`, `enumerator`, `field`, `variable`, `alias`, `using`, `macro`, `shape_function`, `binding`.",
    ),
    _text("name", "The last part of the name."),
    _text("qualified_name", "With its module or namespace, and its class."),
    _text("signature", "With parameters and defaults. A Python class has that of its constructor."),
    *_atlas_place("the definition"),
    _integer("end_line", "Its last line."),
    _integer("declaration", "1 for a C++ function with no body here, and for all in a `.pyi` stub; else 0."),
    _text("bases", "A class's base classes as written, separated by `; `."),
    _text("_folded", "The name in lower case."),
    _integer("col", "Where its name starts, in characters counted from 1."),
    _text("key", "The same in every build, while its file, its name and its parameters' types stay the same."),
    _integer("parent_id", "The class that it belongs to; in Python also the module or the function.", "symbols.id"),
    _integer("definition_id", "For a declaration: its definition, if that is indexed.", "symbols.id"),
    _provenance(),
    indexes=("name", "_folded", "path"),
)
_table(
    "_refs",
    "What the view `refs` shows.",
    _integer("place", "The file's `_id`, the line and the column, in 32 + 20 + 12 bits.", key=True),
    _integer("symbol_id", "As in `refs`."),
    _integer("owner_id", "As in `refs`."),
    _integer("role", "Its position in `store.format.ROLES`."),
    _integer("certain", "As in `refs`."),
    indexes=("symbol_id",),
)
_table(
    "_unresolved",
    "How often a name that some symbol has is used with no telling which is meant.",
    _text("language", "`python` or `cpp`."),
    _text("name", "The last part of the name."),
    _integer("uses", "Their number."),
    indexes=("name",),
)
_table(
    "bases",
    "Each class's direct base classes, where those are indexed.",
    _integer("symbol_id", "The class.", "symbols.id"),
    _integer("base_id", "Its base.", "symbols.id"),
    indexes=("symbol_id", "base_id"),
)
_table(
    "overrides",
    "Each method with the nearest one that it overrides. Follow it with a recursive query for all.",
    _integer("symbol_id", "The method.", "symbols.id"),
    _integer("base_id", "The method of a base class.", "symbols.id"),
    indexes=("symbol_id", "base_id"),
)
_table(
    "bindings",
    "The functions, classes and methods of the extension modules, through which Python calls C++ with no op.",
    _text("name", "`tensorflow.python._pywrap_tfe.TFE_Py_Execute`."),
    *_place("its `.def`; NULL if that is not indexed"),
    _integer(
        "symbol_id", "The C++ function that it runs; the `.def` itself where a lambda does the work.", "symbols.id"
    ),
    _integer("binding_id", "The `.def`, or else its stub. Python's references lead to this.", "symbols.id"),
    indexes=("symbol_id", "binding_id"),
)
_table(
    "docstrings",
    "Python docstrings and C++ doc comments. A public name has the text that `help` shows.",
    _integer("symbol_id", "The documented symbol.", "symbols.id", key=True),
    _text("summary", "The first paragraph, on one line."),
    _text("text", "All of it."),
)
_table(
    "api_names",
    "Every public name, aliases and inherited members included.",
    _text("name", "`tf.linalg.matmul`, `tf.keras.layers.Dense.call`."),
    _text("kind", "`module`, `class`, `function`, `method`, `property` or `constant`."),
    _integer("symbol_id", "Its definition; NULL if that is generated or compiled.", "symbols.id"),
    *_place("the definition"),
    _integer("deprecated", "1 if this name or its definition is deprecated, else 0."),
    _text("deprecation", "The advice in the deprecation notice."),
    _integer("canonical", "1 for the preferred name among aliases, else 0."),
    _integer("_entry", "Shared by the names that mean the same thing."),
    _integer("_preference", "Lower for the names that people should use."),
    _text("_tail", "The last part of the name, in lower case."),
    _text("unusable", "The error that any call of it raises; NULL for most."),
    _integer("_mentions", "How many docstrings name it: a measure of how much people use it."),
    indexes=("name", "_tail _preference", "_entry"),
)
_table(
    "_other_names",
    "Names that exist besides those: all under `keras`, and those under `tf` that lead to nothing in the index.",
    _text("name", "`keras.layers.Dense`, `tf.compat.v1.flags`.", key=True),
    _text("public", "The name in `api_names` of the same thing."),
)
_table(
    "ops",
    "Every op that the installation or the sources know.",
    _text("name", "`MatMul`.", key=True),
    _text("summary", "One line."),
    _text("category", "`math`, `array`, `linalg`, `nn`, `io`...: from the file that declares it."),
    _in_runtime(),
    *_atlas_place("its `REGISTER_OP`"),
    _text("description", "The rest of its documentation."),
    _text("deprecation", "Why it is deprecated; NULL if it is not."),
    _integer("stateful", "1 or 0."),
    _text("shape_function", "The name of its shape function, or `lambda`."),
    _integer("shape_function_id", "That function.", "symbols.id"),
    _integer("_end_line", "The last line of its `REGISTER_OP`."),
    _text("_folded", "The name in lower case."),
    _integer("flex", "1 if it is on the allow-list of Lite's Flex delegate, 0 if not, NULL if unknown."),
    _provenance(),
    indexes=("_folded",),
)
_table(
    "lite_ops",
    "TensorFlow Lite's builtin ops, and the custom ones that ship with it.",
    _text("name", "`FULLY_CONNECTED`.", key=True),
    _integer("code", "In a model file. NULL for a custom op."),
    _integer("min_version", "The oldest version of it that the interpreter takes."),
    _integer("max_version", "The newest."),
    *_atlas_place("its `AddBuiltin` or `AddCustom`"),
    _integer("builtin", "1, or 0 for a custom op."),
    _integer("registration_id", "Its `Register_...` function.", "symbols.id"),
    _integer("prepare_id", "Its `Prepare`.", "symbols.id"),
    _integer("eval_id", "Its `Eval`.", "symbols.id"),
    _provenance(),
)
_table(
    "op_args",
    "The inputs and outputs of ops.",
    _op(),
    _text("name", "The argument's name."),
    _text("type", "A dtype or the attr that gives it: `int32`, `T`, `N * T`, `Ref(T)`."),
    _text("description", "From api_def, else from the wrapper."),
    _text("direction", "`input` or `output`."),
    _integer("position", "Within its direction, counted from 0."),
    indexes=("op",),
)
_table(
    "op_attrs",
    "The attrs of ops.",
    _op(),
    _text("name", "The attr's name."),
    _text("type", "`type`, `int`, `list(int)`, `string`..."),
    _text("description", "From api_def, else from the wrapper."),
    _text("default_value", "In Python's spelling; NULL if the attr is required."),
    _text("allowed", "A JSON array of the allowed dtypes or strings; NULL if any is allowed."),
    _integer("position", "Counted from 0."),
    indexes=("op",),
)
_table(
    "wrappers",
    "The generated Python function of each op.",
    _op(),
    _integer("symbol_id", "The function in a `gen_*_ops.py`.", "symbols.id"),
    indexes=("op", "symbol_id"),
)
_table(
    "kernels",
    "Every kernel registration, after macro expansion.",
    _integer("id", "Referred to by `kernel_types`.", key=True),
    _op(),
    _text("device", "`CPU`, `GPU`, `DEFAULT` (any device but XLA's), `XLA_CPU_JIT`, `XLA_GPU_JIT`, `TPU`..."),
    _text("label", "Only a node with this `_kernel` attr gets the kernel. NULL for most."),
    _integer("priority", "Of two kernels that match a node, the higher wins."),
    _text("class_name", "With its template arguments."),
    _in_runtime(),
    _text("guard", "The `#if` conditions around the registration."),
    *_atlas_place("the outermost macro call that registers it"),
    _text("method_path", "The file of its `Compute`, `ComputeAsync` or `Compile`."),
    _integer("method_line", "That method's line; NULL if its file is absent."),
    _integer("class_id", "The class.", "symbols.id"),
    _integer("method_id", "That method.", "symbols.id"),
    _integer("logic_id", "Where that method is generic, the one with the op's own logic.", "symbols.id"),
    _integer("functor_id", "The functor that it runs.", "symbols.id"),
    _text("cuda_path", "The CUDA file of that functor."),
    _integer("cuda_line", "The line in it."),
    _text("host_memory", "The arguments that stay in host memory, separated by commas."),
    _text("_constraints", "A JSON object of the values that each attr may have, dtypes or not."),
    _text("_runtime_class", "The class that TensorFlow itself names for a node that fits this kernel."),
    _integer("_expected", "2 in the user's own folders, 1 under `#if`s that the Linux wheel takes, else 0."),
    _integer("on_host", "1 if all its inputs and outputs stay in host memory, so that it computes on the CPU."),
    _provenance(),
    indexes=("op", "path", "method_path", "class_id", "method_id", "logic_id", "functor_id"),
)
_table(
    "kernel_types",
    "The dtypes that each kernel accepts. A kernel with no row for an attr accepts any dtype there.",
    _integer("kernel_id", "The kernel.", "kernels.id"),
    _text("attr", "`T`, `Tidx`..."),
    _text("dtype", "By its Python name: `float32`."),
    indexes=("kernel_id",),
)
_table(
    "kernel_libraries",
    "Where the arithmetic of each CPU and GPU kernel ends. It is read, not run. Shapes or flags choose among rows.",
    _integer("kernel_id", "The kernel.", "kernels.id"),
    _text("library", "`Eigen`, `oneDNN`, `cuDNN`..., or `own code`, `own CUDA kernel` or `MLIR-generated kernel`."),
    *_atlas_place("the call"),
    _provenance(),
    indexes=("kernel_id",),
)
_table(
    "kernel_determinism",
    "Where a kernel asks whether `enable_op_determinism` is on. Having no row does not prove it deterministic.",
    _integer("kernel_id", "The kernel.", "kernels.id"),
    _text("effect", "`refuses` or `changes` (its path)."),
    _text("condition", "When it refuses; NULL for always."),
    _text("message", "The error, if it refuses; else how it changes, where that is known."),
    *_atlas_place("the test"),
    _provenance(),
    indexes=("kernel_id",),
)
_table(
    "kernel_refusals",
    "The kernels that are registered, but raise an error whatever the values are.",
    _integer("kernel_id", "The kernel.", "kernels.id"),
    _text("dtype", "The dtype that it refuses; NULL for all."),
    _text("message", "The error; NULL if that is not indexed."),
    *_atlas_place("the check"),
    _provenance(),
    indexes=("kernel_id",),
)
_table(
    "op_rewrites",
    "What TensorFlow makes of an op before it runs it, and what the Lite converter does. One line is one rule.",
    _op(),
    _text("becomes", "An op. For `lite`: a `lite_ops.name`, `Flex` and an op, or NULL if it leaves none."),
    _text("rewriter", "`eager`, `layout` (in graphs, and for eager ops that the first leaves), `remapper` or `lite`."),
    _text("condition", "What else must hold, in words; NULL if nothing is known to."),
    _text("path", "The rule's file; NULL if that is not known, or is a whole pass. A `.td` is not in `files`."),
    _integer("line", "Its line, counted from 1."),
    _text("neighbours", "For a fusion: the other ops that the rule takes, separated by spaces. Else NULL."),
    _integer("needs_onednn", "1 if it applies only on the CPU with oneDNN on, else 0."),
    _text(
        "seen_with", "The dtypes with which this installation did it to a lone node; empty for none, NULL if untried."
    ),
    _provenance(),
    _integer("_rule", "Tells the atlas's rules apart, which have no line."),
    indexes=("op", "becomes"),
)
_table(
    "lite_types",
    "The dtypes of each Lite op's data, by its definition and its kernel. One that takes any has no row.",
    _text("name", "The Lite op.", "lite_ops.name"),
    _text("dtype", "By its Python name."),
    _provenance(),
    indexes=("name",),
)
_table(
    "_atlas_files",
    "The files that the atlas names, and that are not indexed.",
    _text("path", "In TensorFlow's repository."),
    _text("stem", "As `files._stem`."),
    indexes=("stem",),
)
_table(
    "_atlas_checks",
    "The places in those files that make an error, with no line and no text.",
    _integer("id", "Unlike those of `checks`.", key=True),
    _text("path", "The file."),
    _text("error", "As in `checks`."),
    _text("fingerprints", "A JSON array with a number for each phrase of the message. See `common/fingerprints.py`."),
    _integer("marks", "How many characters besides letters and spaces the phrases have."),
)
_table(
    "_atlas_phrases",
    "The phrases by which those are found.",
    _integer("fingerprint", "Of the phrase."),
    _integer("check_id", "In `_atlas_checks`."),
    indexes=("fingerprint",),
)
_table(
    "_atlas_op_files",
    "The files with an op's own code, or with a check that it reaches.",
    _text("op", "The op's name, or `*` for very many."),
    _text("path", "The file."),
    _text("stage", "As in `op_checks`."),
    indexes=("op", "path"),
)
_table(
    "gradients",
    "Gradient registrations. An op with no row has no gradient.",
    _op(),
    _text("language", "`python` or `cpp`."),
    _text("function", "NULL if the op is declared not differentiable."),
    *_place("the function, or of the declaration"),
    _integer("symbol_id", "The function.", "symbols.id"),
    _text(
        "registry",
        "`python`; `cpp_api`, which only the C and C++ APIs read; or `functions`, which only the op SymbolicGradient "
        "reads. NULL for C++ in an index that was built before it was kept.",
    ),
    indexes=("op", "symbol_id"),
)
_table(
    "calls",
    "The calls that are certain but for the overload, and those of C++ constructors and functors, which have no name.",
    _integer("caller_id", "The function that calls.", "symbols.id"),
    _integer("callee_id", "The function or class that is called, or passed on to be called.", "symbols.id"),
    _integer("line", "In the caller's file."),
    indexes=("callee_id", "caller_id"),
)
_table(
    "renames",
    "Old public names, with chains of renames followed to their end.",
    _text("old", "`tf.mul`.", key=True),
    _text("new", "`tf.multiply`. A name in `tfa.` is in TensorFlow Addons."),
    _integer("available", "1 if this installation has the new name, else 0."),
    _text("_tail", "The last part of the old name, in lower case."),
    indexes=("_tail",),
)
_table(
    "_argument_renames",
    "The upgrade tool's table of arguments that TensorFlow 2 renamed.",
    _text("function", "Its name in TensorFlow 1."),
    _text("old", "The argument."),
    _text("new", "NULL if it was dropped."),
    indexes=("function",),
)
_table(
    "checks",
    "The places that make an error: `OP_REQUIRES`, `errors::*`, `CHECK`, `raise` and their kin.",
    _integer("id", "Referred to by `op_checks`.", key=True),
    _integer("symbol_id", "The enclosing function, macro or module.", "symbols.id"),
    _text("condition", "What must hold; for `OP_REQUIRES_OK`, the call that must succeed."),
    _text("message", "With `{expression}` for what is filled in. NULL if it only passes an error on."),
    *_place("the check"),
    _integer("end_line", "Its last line."),
    _text("error", "`InvalidArgument`, `ValueError`..."),
    _text("_template", "The message as a JSON array: text and expressions in turn."),
    _text("only_when", "The tests of the `if`s further out, under which alone the condition must hold."),
    indexes=("symbol_id",),
)
_table(
    "log_lines",
    "The places that write a warning or a line of the log, in either language.",
    _integer("id", "No check has the same.", key=True),
    _integer("symbol_id", "The enclosing function.", "symbols.id"),
    _text("condition", "What must hold for the line not to be written."),
    _text("message", "With `{expression}` for what is filled in."),
    *_place("the call"),
    _integer("end_line", "Its last line."),
    _text("level", "`info`, `warning` or `error`."),
    _text("_template", "As in `checks`."),
    _text("only_when", "As in `checks`."),
)
_table(
    "settings",
    "The places that read an environment variable by its name.",
    _text("name", "`TF_CPP_MIN_LOG_LEVEL`."),
    _integer("symbol_id", "The enclosing function or module.", "symbols.id"),
    *_place("the call"),
    indexes=("name",),
)
_table(
    "op_checks",
    "The checks that running an op can reach.",
    _op(),
    _integer("check_id", "The check.", "checks.id"),
    _text("stage", "`kernel` (CPU or DEFAULT), `gpu` or `xla` (only those kernels), `shape` or `python`."),
    _integer("distance", "How many calls lie between the kernel or shape function and the check."),
    indexes=("op", "check_id"),
)
_table(
    "op_check_args",
    "The inputs and attrs that a check in `op_checks` is about. A check with no row is plumbing, or was not followed.",
    _op(),
    _integer("check_id", "The check.", "checks.id"),
    _text("name", "As in `op_args` or `op_attrs`."),
    _text("kind", "`input` or `attr`."),
    indexes=("op",),
)
_table(
    "op_files",
    "What belongs to an op besides its code. Needs the C++ sources. Tests are scanned for names, and not linked.",
    _op(),
    _text("role", "`test`, `build`, `api_def`, `mlir` or `instantiation`."),
    _text("name", "The function of the test, the BUILD target, or MLIR's name for the op; else NULL."),
    _text("path", "Relative to the sources. Only an instantiation's is in `files`."),
    _integer("line", "The first that names the op, counted from 1."),
    _text("_callee", "What a Python test calls there, as it is written."),
    indexes=("op",),
)
_table(
    "releases",
    "The minor releases that `history` covers.",
    _text("package", "`tensorflow`, `keras` or `tf_keras`."),
    _text("release", "`1.15`. As text it sorts wrongly: order by `position`."),
    _integer("position", "Within its package, counted from 0."),
    _text("version", "The patch release that was imported."),
)
_table(
    "history",
    "Each unbroken run of releases with a name or a parameter. Inherited members, and an aliased module's, stand once.",
    _text("package", "As in `releases`."),
    _text("name", "`tf.placeholder`. An op is `op.MatMul`."),
    _text("parameter", "One that it takes, or an op's input or attr. NULL for the name itself."),
    _text("kind", "`module`, `class`, `function`, `method`, `property`, `constant`, `op`, `alias` or `parameter`."),
    _text("alias_of", "For an alias, the main name of the same thing. This and `kind` are as of `last`."),
    _text("first", "A `releases.release`."),
    _text("last", "Likewise. It is the newest while the name still exists."),
)
_table(
    "_entry_ops",
    "The ops that each public thing, and each gradient function, may run.",
    _integer("entry", "As in `api_names`. A plain definition's entry is its symbol id."),
    _op(),
    _integer("rank", "1 for the op that does the work."),
    _integer("inferred", "1 if the path ends at an operator or passes an abstract method."),
    Column("score", Float, comment="Lower for the ops that are likelier to do the entry's work."),
    Column("fit", Float, comment="Lower for the entries that best stand for the op."),
    _text("via", "The symbol ids on the call path, separated by commas."),
    _integer("usual", "0 if only other arguments than the defaults, or other kinds of tensor, lead to it."),
    _integer("works", "1 if this one op does the entry's work, so that its kernels are worth showing."),
    _integer("observed", "1 if a run of it showed this op."),
    indexes=("entry rank", "op fit"),
)
_table(
    "_entry_calls",
    "The bindings, and the methods that Keras lets its users override, in which the work of an entry is done.",
    _integer("entry", "As in `_entry_ops`."),
    _integer("symbol_id", "The method, or `bindings.binding_id`."),
    Column("score", Float, comment="Lower is likelier."),
    _text("via", "As in `_entry_ops`."),
    indexes=("entry",),
)
_table(
    "_entry_docs",
    "The docstrings of public things that have no definition of their own, such as `tf.train.Example`.",
    _integer("entry", "As in `_entry_ops`.", key=True),
    _text("summary", "As in `docstrings`."),
    _text("text", "As in `docstrings`."),
)
_table(
    "_forms",
    "The ops whose result a public function returns as it is. Where it has several, its arguments choose.",
    _integer("entry", "As in `_entry_ops`."),
    _op(),
    indexes=("entry",),
)
_table(
    "_passages",
    "The ops that a public function's first argument enters unchanged. Sets of its dtypes are bits of `dtypes.KNOWN`.",
    _integer("entry", "As in `_entry_ops`."),
    _op(),
    _integer("input", "The position of the op's input."),
    _integer("carries", "1 if the op hands the values on as they are."),
    _integer("entering", "The dtypes for which it may enter this op."),
    _integer("needing", "Those for which the function cannot return unless one of these ops takes it."),
    _integer("sufficing", "Those for which the function does nothing else that depends on it."),
    indexes=("entry",),
)
_table(
    "_topics",
    "What `search` can find. The id is the rowid in `_topic_words`.",
    _integer("id", "The topic.", key=True),
    _text("name", "A canonical public name, an op or a C++ name."),
    _text("kind", "`op`, or a symbol's kind."),
    _integer("symbol_id", "NULL for an op."),
    _integer("preference", "As in `api_names`."),
)
_table(
    "_file_words",
    "The words of each file, so that `grep` reads only the files that can match.",
    _text("path", "The file."),
    Column("words", LargeBinary, comment="Distinct, in lower case, separated by spaces."),
)
_table(
    "_blobs",
    "Binary facts from the probe.",
    _text("key", "`descriptors`: the protobuf schemas of models. `probe STAMP`: its whole answer.", key=True),
    Column("data", LargeBinary, comment="A serialised FileDescriptorSet, or compressed JSON."),
)
_table(
    "_columns",
    "These comments, for `sql --schema`, which does not import SQLAlchemy.",
    _text("relation", "A table or view."),
    _text("name", "NULL for the comment on the relation itself."),
    _text("comment", "The comment."),
)


class View(NamedTuple):
    comment: str
    columns: dict[str, str]


# SQLAlchemy has no form for these. The migrations hold their SQL.
VIEWS = {
    "api_ops": View(
        "The ops that each public name may run.",
        {
            "name": "The public name.",
            "op": "The op's name.",
            "rank": "1 is the op that does the work.",
            "inferred": "1 if it is implied by an operator such as `*`, or reached through an abstract method.",
            "usual": "0 if only other arguments than the defaults, or sparse or ragged tensors, lead to it.",
            "works": "1 if this one op does the name's work. A composite, such as a layer, has no such op.",
            "observed": "1 if a run of this layer, loss, optimizer or activation showed the op; 0 if it is only read.",
        },
    ),
    "refs": View(
        "Every use of a name that leads to a symbol. Locals, parameters and C++ namespaces are left out.",
        {
            "symbol_id": "What it means: the definition if that is indexed, else the declaration.",
            "path": "The file of the use.",
            "line": "Its line, counted from 1.",
            "col": "Where the name starts, in characters counted from 1.",
            "role": "`call`, `type`, `base`, `import`, `write` or `use`.",
            "owner_id": "The symbol in which the use stands; NULL outside any, in C++.",
            "certain": "0 if the link rests on the name alone, or is one of several overloads or `#if` branches.",
        },
    ),
}
FULL_TEXT_TABLES = ("_topic_words", "_check_words")


def comments() -> list[tuple[str, str | None, str | None]]:
    """The rows of `_columns`: every public relation, each followed by its public columns."""
    described = {
        name: View(t.comment or "", {c.name: c.comment or "" for c in t.columns}) for name, t in metadata.tables.items()
    }
    return [
        (relation, name, comment)
        for relation, (about, columns) in (described | VIEWS).items()
        for name, comment in [(None, about), *columns.items()]
        if not relation.startswith("_") and not (name or "").startswith("_")
    ]
