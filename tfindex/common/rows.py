"""The tables of an index, each as the record of one row.

The SQLAlchemy schema, docs/schema.md and `tfindex sql --schema` are all made from these. A table whose name begins
with `_` is internal. A change here needs a migration in migrations/versions.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple, TypeVar

from tfindex.common.columns import Column, StoredTable

Row = TypeVar("Row")
TABLES: dict[type, StoredTable] = {}  # By the type of their rows.


def table(name: str, indexes: Sequence[str] = ()) -> Callable[[type[Row]], type[Row]]:
    def register(row: type[Row]) -> type[Row]:
        TABLES[row] = StoredTable(name, row, indexes)
        return row

    return register


OpName = Annotated[str, Column("The op's name.", refers_to="ops.name")]
KernelId = Annotated[int, Column("The kernel.", refers_to="kernels.id")]
Line = Annotated[int, Column("Its line, counted from 1.")]
AtlasLine = Annotated[int | None, Column("Its line, counted from 1; NULL from the atlas.")]
InRuntime = Annotated[
    bool | None, Column("1 if the installation has it, 0 if only the sources do, NULL if it was not asked.")
]
Provenance = Annotated[
    str | None, Column("`atlas` if the atlas stood in for absent sources; NULL if this build read them.")
]


@table("meta")
class MetaRow(NamedTuple):
    """What was indexed."""

    key: Annotated[
        str,
        Column(
            "`tensorflow_version`, `keras_version`, `source_version`, `devices` (that the wheel is built for), "
            "`onednn` (`on` or `off` by default, where it was built), `atlas_release`, `atlas_certainty` (`known` "
            "or `likely`), `repository_url` (put a `path` behind it)...",
            key=True,
        ),
    ]
    value: Annotated[str | None, Column("NULL if unknown.")]


@table("files", indexes=["_stem", "_id"])
class FileRow(NamedTuple):
    """Every indexed file."""

    path: Annotated[str, Column("Relative to its root, with forward slashes.", key=True)]
    full_path: Annotated[str, Column("Where the file was at build time.")]
    language: Annotated[str, Column("`python` or `cpp`.")]
    origin: Annotated[str, Column("`wheel`, `source` or `extra`.")]
    problem: Annotated[str | None, Column("Why the file is indexed in part or not at all; else NULL.")]
    size: Annotated[int, Column("With `_modified_ns`, tells that an answer is stale.", internal=True)]
    modified_ns: Annotated[int, Column("The file's modification time.", internal=True)]
    stem: Annotated[str, Column("The file's name in lower case, up to its first dot.", internal=True)]
    id: Annotated[int, Column("Its number in `_refs.place`.", internal=True)]


@table("symbols", indexes=["name", "path", "_folded"])
class SymbolRow(NamedTuple):
    """Every definition in either language, and declarations. Ids change from one build to the next; keys do not."""

    id: Annotated[int, Column("Referred to by the other relations.", key=True)]
    language: Annotated[str, Column("`python` or `cpp`.")]
    kind: Annotated[
        str,
        Column(
            "`module`, `class`, `function`, `method`, `property`, `attribute`, `constant`; in C++ also "
            "`namespace`, `struct`, `enum`, `enumerator`, `field`, `variable`, `alias`, `using`, `macro`, "
            "`shape_function`, `binding`."
        ),
    ]
    name: Annotated[str, Column("The last part of the name.")]
    qualified_name: Annotated[str, Column("With its module or namespace, and its class.")]
    signature: Annotated[
        str | None, Column("With parameters and defaults. A Python class has that of its constructor.")
    ]
    path: Annotated[str, Column("The file of the definition.")]
    line: AtlasLine
    end_line: Annotated[int | None, Column("Its last line.")]
    declaration: Annotated[
        bool, Column("1 for a C++ function with no body here, and for all in a `.pyi` stub; else 0.")
    ]
    bases: Annotated[str | None, Column("A class's base classes as written, separated by `; `.")]
    folded: Annotated[str, Column("The name in lower case.", internal=True)]
    col: Annotated[int | None, Column("Where its name starts, in characters counted from 1.")]
    key: Annotated[
        str, Column("The same in every build, while its file, its name and its parameters' types stay the same.")
    ]
    parent_id: Annotated[
        int | None,
        Column("The class that it belongs to; in Python also the module or the function.", refers_to="symbols.id"),
    ]
    definition_id: Annotated[
        int | None, Column("For a declaration: its definition, if that is indexed.", refers_to="symbols.id")
    ]
    provenance: Provenance = None


@table("_refs", indexes=["symbol_id"])
class RefRow(NamedTuple):
    """What the view `refs` shows."""

    place: Annotated[int, Column("The file's `_id`, the line and the column, in 32 + 20 + 12 bits.", key=True)]
    symbol_id: Annotated[int, Column("As in `refs`.")]
    owner_id: Annotated[int | None, Column("As in `refs`.")]
    role: Annotated[int, Column("Its position in `format.ROLES`.")]
    certain: Annotated[int, Column("As in `refs`.")]


@table("_unresolved", indexes=["name"])
class UnresolvedRow(NamedTuple):
    """How often a name that some symbol has is used with no telling which is meant."""

    language: Annotated[str, Column("`python` or `cpp`.")]
    name: Annotated[str, Column("The last part of the name.")]
    uses: Annotated[int, Column("Their number.")]


@table("bases", indexes=["symbol_id", "base_id"])
class BaseRow(NamedTuple):
    """Each class's direct base classes, where those are indexed."""

    symbol_id: Annotated[int, Column("The class.", refers_to="symbols.id")]
    base_id: Annotated[int, Column("Its base.", refers_to="symbols.id")]


@table("overrides", indexes=["symbol_id", "base_id"])
class OverrideRow(NamedTuple):
    """Each method with the nearest one that it overrides. Follow it with a recursive query for all."""

    symbol_id: Annotated[int, Column("The method.", refers_to="symbols.id")]
    base_id: Annotated[int, Column("The method of a base class.", refers_to="symbols.id")]


@table("bindings", indexes=["symbol_id", "binding_id"])
class BindingRow(NamedTuple):
    """The functions, classes and methods of the extension modules, through which Python calls C++ with no op."""

    name: Annotated[str, Column("`tensorflow.python._pywrap_tfe.TFE_Py_Execute`.")]
    path: Annotated[str | None, Column("The file of its `.def`; NULL if that is not indexed.", refers_to="files.path")]
    line: Annotated[int | None, Column("Its line, counted from 1.")]
    symbol_id: Annotated[
        int | None,
        Column(
            "The C++ function that it runs; the `.def` itself where a lambda does the work.", refers_to="symbols.id"
        ),
    ]
    binding_id: Annotated[
        int, Column("The `.def`, or else its stub. Python's references lead to this.", refers_to="symbols.id")
    ]


@table("docstrings")
class DocstringRow(NamedTuple):
    """Python docstrings and C++ doc comments. A public name has the text that `help` shows."""

    symbol_id: Annotated[int, Column("The documented symbol.", refers_to="symbols.id", key=True)]
    summary: Annotated[str, Column("The first paragraph, on one line.")]
    text: Annotated[str, Column("All of it.")]


@table("api_names", indexes=["name", "_entry", "_tail _preference"])
class ApiNameRow(NamedTuple):
    """Every public name, aliases and inherited members included."""

    name: Annotated[str, Column("`tf.linalg.matmul`, `tf.keras.layers.Dense.call`.")]
    kind: Annotated[str, Column("`module`, `class`, `function`, `method`, `property` or `constant`.")]
    symbol_id: Annotated[
        int | None, Column("Its definition; NULL if that is generated or compiled.", refers_to="symbols.id")
    ]
    path: Annotated[str | None, Column("The file of the definition.", refers_to="files.path")]
    line: Annotated[int | None, Column("Its line, counted from 1.")]
    deprecated: Annotated[bool, Column("1 if this name or its definition is deprecated, else 0.")]
    deprecation: Annotated[str | None, Column("The advice in the deprecation notice.")]
    canonical: Annotated[bool, Column("1 for the preferred name among aliases, else 0.")]
    entry: Annotated[int, Column("Shared by the names that mean the same thing.", internal=True)]
    preference: Annotated[int, Column("Lower for the names that people should use.", internal=True)]
    tail: Annotated[str, Column("The last part of the name, in lower case.", internal=True)]
    unusable: Annotated[str | None, Column("The error that any call of it raises; NULL for most.")]
    mentions: Annotated[int, Column("How many docstrings name it: a measure of how much people use it.", internal=True)]


@table("_other_names")
class OtherNameRow(NamedTuple):
    """Names that exist besides those: all under `keras`, and those under `tf` that lead to nothing in the index."""

    name: Annotated[str, Column("`keras.layers.Dense`, `tf.compat.v1.flags`.", key=True)]
    public: Annotated[str | None, Column("The name in `api_names` of the same thing.")]


@table("ops", indexes=["_folded"])
class OpRow(NamedTuple):
    """Every op that the installation or the sources know."""

    name: Annotated[str, Column("`MatMul`.", key=True)]
    summary: Annotated[str | None, Column("One line.")]
    category: Annotated[str | None, Column("`math`, `array`, `linalg`, `nn`, `io`...: from the file that declares it.")]
    in_runtime: InRuntime
    path: Annotated[str | None, Column("The file of its `REGISTER_OP`.")]
    line: AtlasLine
    description: Annotated[str | None, Column("The rest of its documentation.")]
    deprecation: Annotated[str | None, Column("Why it is deprecated; NULL if it is not.")]
    stateful: Annotated[bool, Column("1 or 0.")]
    shape_function: Annotated[str | None, Column("The name of its shape function, or `lambda`.")]
    shape_function_id: Annotated[int | None, Column("That function.", refers_to="symbols.id")]
    end_line: Annotated[int | None, Column("The last line of its `REGISTER_OP`.", internal=True)]
    folded: Annotated[str, Column("The name in lower case.", internal=True)]
    flex: Annotated[
        bool | None, Column("1 if it is on the allow-list of Lite's Flex delegate, 0 if not, NULL if unknown.")
    ]
    provenance: Provenance = None


@table("lite_ops")
class LiteOpRow(NamedTuple):
    """TensorFlow Lite's builtin ops, and the custom ones that ship with it."""

    name: Annotated[str, Column("`FULLY_CONNECTED`.", key=True)]
    code: Annotated[int | None, Column("In a model file. NULL for a custom op.")]
    min_version: Annotated[int | None, Column("The oldest version of it that the interpreter takes.")] = None
    max_version: Annotated[int | None, Column("The newest.")] = None
    path: Annotated[str | None, Column("The file of its `AddBuiltin` or `AddCustom`.")] = None
    line: AtlasLine = None
    builtin: Annotated[bool, Column("1, or 0 for a custom op.")] = True
    registration_id: Annotated[int | None, Column("Its `Register_...` function.", refers_to="symbols.id")] = None
    prepare_id: Annotated[int | None, Column("Its `Prepare`.", refers_to="symbols.id")] = None
    eval_id: Annotated[int | None, Column("Its `Eval`.", refers_to="symbols.id")] = None
    provenance: Provenance = None


@table("op_args", indexes=["op"])
class OpArgRow(NamedTuple):
    """The inputs and outputs of ops."""

    op: OpName
    name: Annotated[str, Column("The argument's name.")]
    type: Annotated[str, Column("A dtype or the attr that gives it: `int32`, `T`, `N * T`, `Ref(T)`.")]
    description: Annotated[str | None, Column("From api_def, else from the wrapper.")]
    direction: Annotated[str, Column("`input` or `output`.")]
    position: Annotated[int, Column("Within its direction, counted from 0.")]


@table("op_attrs", indexes=["op"])
class OpAttrRow(NamedTuple):
    """The attrs of ops."""

    op: OpName
    name: Annotated[str, Column("The attr's name.")]
    type: Annotated[str, Column("`type`, `int`, `list(int)`, `string`...")]
    description: Annotated[str | None, Column("From api_def, else from the wrapper.")]
    default_value: Annotated[str | None, Column("In Python's spelling; NULL if the attr is required.")]
    allowed: Annotated[str | None, Column("A JSON array of the allowed dtypes or strings; NULL if any is allowed.")]
    position: Annotated[int, Column("Counted from 0.")]


@table("wrappers", indexes=["op", "symbol_id"])
class WrapperRow(NamedTuple):
    """The generated Python function of each op."""

    op: OpName
    symbol_id: Annotated[int, Column("The function in a `gen_*_ops.py`.", refers_to="symbols.id")]


@table("kernels", indexes=["op", "path", "method_path", "class_id", "method_id", "logic_id", "functor_id"])
class KernelRow(NamedTuple):
    """Every kernel registration, after macro expansion."""

    id: Annotated[int, Column("Referred to by `kernel_types`.", key=True)]
    op: OpName
    device: Annotated[
        str, Column("`CPU`, `GPU`, `DEFAULT` (any device but XLA's), `XLA_CPU_JIT`, `XLA_GPU_JIT`, `TPU`...")
    ]
    label: Annotated[str | None, Column("Only a node with this `_kernel` attr gets the kernel. NULL for most.")]
    priority: Annotated[int, Column("Of two kernels that match a node, the higher wins.")]
    class_name: Annotated[str | None, Column("With its template arguments.")]
    in_runtime: InRuntime
    guard: Annotated[str | None, Column("The `#if` conditions around the registration.")]
    path: Annotated[str | None, Column("The file of the outermost macro call that registers it.")]
    line: AtlasLine
    method_path: Annotated[str | None, Column("The file of its `Compute`, `ComputeAsync` or `Compile`.")]
    method_line: Annotated[int | None, Column("That method's line; NULL if its file is absent.")]
    class_id: Annotated[int | None, Column("The class.", refers_to="symbols.id")]
    method_id: Annotated[int | None, Column("That method.", refers_to="symbols.id")]
    logic_id: Annotated[
        int | None, Column("Where that method is generic, the one with the op's own logic.", refers_to="symbols.id")
    ]
    functor_id: Annotated[int | None, Column("The functor that it runs.", refers_to="symbols.id")]
    cuda_path: Annotated[str | None, Column("The CUDA file of that functor.")]
    cuda_line: Annotated[int | None, Column("The line in it.")]
    host_memory: Annotated[str | None, Column("The arguments that stay in host memory, separated by commas.")]
    constraints: Annotated[
        str, Column("A JSON object of the values that each attr may have, dtypes or not.", internal=True)
    ]
    runtime_class: Annotated[
        str | None, Column("The class that TensorFlow itself names for a node that fits this kernel.", internal=True)
    ]
    expected: Annotated[
        int, Column("2 in the user's own folders, 1 under `#if`s that the Linux wheel takes, else 0.", internal=True)
    ]
    on_host: Annotated[
        bool | None, Column("1 if all its inputs and outputs stay in host memory, so that it computes on the CPU.")
    ] = None
    provenance: Provenance = None


@table("kernel_types", indexes=["kernel_id"])
class KernelTypeRow(NamedTuple):
    """The dtypes that each kernel accepts. A kernel with no row for an attr accepts any dtype there."""

    kernel_id: KernelId
    attr: Annotated[str, Column("`T`, `Tidx`...")]
    dtype: Annotated[str, Column("By its Python name: `float32`.")]


@table("kernel_libraries", indexes=["kernel_id"])
class KernelLibraryRow(NamedTuple):
    """Where the arithmetic of each CPU and GPU kernel ends. It is read, not run. Shapes or flags choose among rows."""

    kernel_id: KernelId
    library: Annotated[
        str, Column("`Eigen`, `oneDNN`, `cuDNN`..., or `own code`, `own CUDA kernel` or `MLIR-generated kernel`.")
    ]
    path: Annotated[str | None, Column("The file of the call.")]
    line: AtlasLine
    provenance: Provenance = None


@table("kernel_determinism", indexes=["kernel_id"])
class KernelDeterminismRow(NamedTuple):
    """Where a kernel asks whether `enable_op_determinism` is on. Having no row does not prove it deterministic."""

    kernel_id: KernelId
    effect: Annotated[str, Column("`refuses` or `changes` (its path).")]
    condition: Annotated[str | None, Column("When it refuses; NULL for always.")]
    message: Annotated[str | None, Column("The error, if it refuses; else how it changes, where that is known.")]
    path: Annotated[str | None, Column("The file of the test.")]
    line: AtlasLine
    provenance: Provenance = None


@table("kernel_refusals", indexes=["kernel_id"])
class KernelRefusalRow(NamedTuple):
    """The kernels that are registered, but raise an error whatever the values are."""

    kernel_id: KernelId
    dtype: Annotated[str | None, Column("The dtype that it refuses; NULL for all.")]
    message: Annotated[str | None, Column("The error; NULL if that is not indexed.")]
    path: Annotated[str | None, Column("The file of the check.")]
    line: AtlasLine
    provenance: Provenance = None


@table("op_rewrites", indexes=["op", "becomes"])
class OpRewriteRow(NamedTuple):
    """What TensorFlow makes of an op before it runs it, and what the Lite converter does. One line is one rule."""

    op: OpName
    becomes: Annotated[
        str | None, Column("An op. For `lite`: a `lite_ops.name`, `Flex` and an op, or NULL if it leaves none.")
    ]
    rewriter: Annotated[
        str, Column("`eager`, `layout` (in graphs, and for eager ops that the first leaves), `remapper` or `lite`.")
    ]
    condition: Annotated[str | None, Column("What else must hold, in words; NULL if nothing is known to.")]
    path: Annotated[
        str | None, Column("The rule's file; NULL if that is not known, or is a whole pass. A `.td` is not in `files`.")
    ]
    line: Annotated[int | None, Column("Its line, counted from 1.")]
    neighbours: Annotated[
        str | None, Column("For a fusion: the other ops that the rule takes, separated by spaces. Else NULL.")
    ] = None
    needs_onednn: Annotated[bool, Column("1 if it applies only on the CPU with oneDNN on, else 0.")] = False
    seen_with: Annotated[
        str | None,
        Column("The dtypes with which this installation did it to a lone node; empty for none, NULL if untried."),
    ] = None
    provenance: Provenance = None
    rule: Annotated[int | None, Column("Tells the atlas's rules apart, which have no line.", internal=True)] = None


@table("lite_types", indexes=["name"])
class LiteTypeRow(NamedTuple):
    """The dtypes of each Lite op's data, by its definition and its kernel. One that takes any has no row."""

    name: Annotated[str, Column("The Lite op.", refers_to="lite_ops.name")]
    dtype: Annotated[str, Column("By its Python name.")]
    provenance: Provenance = None


@table("_atlas_files", indexes=["stem"])
class AtlasFileRow(NamedTuple):
    """The files that the atlas names, and that are not indexed."""

    path: Annotated[str, Column("In TensorFlow's repository.")]
    stem: Annotated[str, Column("As `files._stem`.")]


@table("_atlas_checks")
class AtlasCheckRow(NamedTuple):
    """The places in those files that make an error, with no line and no text."""

    id: Annotated[int, Column("Unlike those of `checks`.", key=True)]
    path: Annotated[str, Column("The file.")]
    error: Annotated[str, Column("As in `checks`.")]
    fingerprints: Annotated[
        str, Column("A JSON array with a number for each phrase of the message. See `common/fingerprints.py`.")
    ]
    marks: Annotated[int, Column("How many characters besides letters and spaces the phrases have.")]


@table("_atlas_phrases", indexes=["fingerprint"])
class AtlasPhraseRow(NamedTuple):
    """The phrases by which those are found."""

    fingerprint: Annotated[int, Column("Of the phrase.")]
    check_id: Annotated[int, Column("In `_atlas_checks`.")]


@table("_atlas_op_files", indexes=["op", "path"])
class AtlasOpFileRow(NamedTuple):
    """The files with an op's own code, or with a check that it reaches."""

    op: Annotated[str, Column("The op's name, or `*` for very many.")]
    path: Annotated[str, Column("The file.")]
    stage: Annotated[str, Column("As in `op_checks`.")]


@table("gradients", indexes=["op", "symbol_id"])
class GradientRow(NamedTuple):
    """Gradient registrations. An op with no row has no gradient."""

    op: OpName
    language: Annotated[str, Column("`python` or `cpp`.")]
    function: Annotated[str | None, Column("NULL if the op is declared not differentiable.")]
    path: Annotated[str, Column("The file of the function, or of the declaration.", refers_to="files.path")]
    line: Line
    symbol_id: Annotated[int | None, Column("The function.", refers_to="symbols.id")]
    registry: Annotated[
        str,
        Column(
            "`python`; `cpp_api`, which only the C and C++ APIs read; or `functions`, which only the op "
            "SymbolicGradient reads. NULL for C++ in an index that was built before it was kept."
        ),
    ]


@table("calls", indexes=["caller_id", "callee_id"])
class CallRow(NamedTuple):
    """Calls that are certain except for the overload, and the unnamed calls of C++ constructors and functors."""

    caller_id: Annotated[int, Column("The function that calls.", refers_to="symbols.id")]
    callee_id: Annotated[
        int, Column("The function or class that is called, or passed on to be called.", refers_to="symbols.id")
    ]
    line: Annotated[int, Column("In the caller's file.")]


@table("renames", indexes=["_tail"])
class RenameRow(NamedTuple):
    """Old public names, with chains of renames followed to their end."""

    old: Annotated[str, Column("`tf.mul`.", key=True)]
    new: Annotated[str, Column("`tf.multiply`. A name in `tfa.` is in TensorFlow Addons.")]
    available: Annotated[bool, Column("1 if this installation has the new name, else 0.")]
    tail: Annotated[str, Column("The last part of the old name, in lower case.", internal=True)]


@table("_argument_renames", indexes=["function"])
class ArgumentRenameRow(NamedTuple):
    """The upgrade tool's table of arguments that TensorFlow 2 renamed."""

    function: Annotated[str, Column("Its name in TensorFlow 1.")]
    old: Annotated[str, Column("The argument.")]
    new: Annotated[str | None, Column("NULL if it was dropped.")]


@table("checks", indexes=["symbol_id"])
class CheckRow(NamedTuple):
    """The places that make an error: `OP_REQUIRES`, `errors::*`, `CHECK`, `raise` and their kin."""

    id: Annotated[int, Column("Referred to by `op_checks`.", key=True)]
    symbol_id: Annotated[int, Column("The enclosing function, macro or module.", refers_to="symbols.id")]
    condition: Annotated[str | None, Column("What must hold; for `OP_REQUIRES_OK`, the call that must succeed.")]
    message: Annotated[
        str | None, Column("With `{expression}` for what is filled in. NULL if it only passes an error on.")
    ]
    path: Annotated[str, Column("The file of the check.", refers_to="files.path")]
    line: Line
    end_line: Annotated[int, Column("Its last line.")]
    error: Annotated[str | None, Column("`InvalidArgument`, `ValueError`...")]
    template: Annotated[str | None, Column("The message as a JSON array: text and expressions in turn.", internal=True)]
    only_when: Annotated[
        str | None, Column("The tests of the `if`s further out, under which alone the condition must hold.")
    ]


@table("log_lines")
class LogLineRow(NamedTuple):
    """The places that write a warning or a line of the log, in either language."""

    id: Annotated[int, Column("No check has the same.", key=True)]
    symbol_id: Annotated[int, Column("The enclosing function.", refers_to="symbols.id")]
    condition: Annotated[str | None, Column("What must hold for the line not to be written.")]
    message: Annotated[str | None, Column("With `{expression}` for what is filled in.")]
    path: Annotated[str, Column("The file of the call.", refers_to="files.path")]
    line: Line
    end_line: Annotated[int, Column("Its last line.")]
    level: Annotated[str | None, Column("`info`, `warning` or `error`.")]
    template: Annotated[str | None, Column("As in `checks`.", internal=True)]
    only_when: Annotated[str | None, Column("As in `checks`.")]


@table("settings", indexes=["name"])
class SettingRow(NamedTuple):
    """The places that read an environment variable by its name."""

    name: Annotated[str, Column("`TF_CPP_MIN_LOG_LEVEL`.")]
    symbol_id: Annotated[int, Column("The enclosing function or module.", refers_to="symbols.id")]
    path: Annotated[str, Column("The file of the call.", refers_to="files.path")]
    line: Line


@table("op_checks", indexes=["op", "check_id"])
class OpCheckRow(NamedTuple):
    """The checks that running an op can reach."""

    op: OpName
    check_id: Annotated[int, Column("The check.", refers_to="checks.id")]
    stage: Annotated[
        str, Column("`kernel` (CPU or DEFAULT), `gpu` or `xla` (only those kernels), `shape` or `python`.")
    ]
    distance: Annotated[int, Column("How many calls lie between the kernel or shape function and the check.")]


@table("op_check_args", indexes=["op"])
class OpCheckArgRow(NamedTuple):
    """The inputs and attrs that a check in `op_checks` is about. A check with no row is internal, or not followed."""

    op: OpName
    check_id: Annotated[int, Column("The check.", refers_to="checks.id")]
    name: Annotated[str, Column("As in `op_args` or `op_attrs`.")]
    kind: Annotated[str, Column("`input` or `attr`.")]


@table("op_files", indexes=["op"])
class OpFileRow(NamedTuple):
    """What belongs to an op besides its code. Needs the C++ sources. Tests are scanned for names, and not linked."""

    op: OpName
    role: Annotated[str, Column("`test`, `build`, `api_def`, `mlir` or `instantiation`.")]
    name: Annotated[
        str | None, Column("The function of the test, the BUILD target, or MLIR's name for the op; else NULL.")
    ]
    path: Annotated[str, Column("Relative to the sources. Only an instantiation's is in `files`.")]
    line: Annotated[int, Column("The first that names the op, counted from 1.")]
    callee: Annotated[str | None, Column("What a Python test calls there, as it is written.", internal=True)] = None


@table("releases")
class ReleaseRow(NamedTuple):
    """The minor releases that `history` covers."""

    package: Annotated[str, Column("`tensorflow`, `keras` or `tf_keras`.")]
    release: Annotated[str, Column("`1.15`. As text it sorts wrongly: order by `position`.")]
    position: Annotated[int, Column("Within its package, counted from 0.")]
    version: Annotated[str, Column("The patch release that was imported.")]


@table("history")
class HistoryRow(NamedTuple):
    """Each unbroken run of releases with a name or a parameter. An inherited or aliased member is listed once."""

    package: Annotated[str, Column("As in `releases`.")]
    name: Annotated[str, Column("`tf.placeholder`. An op is `op.MatMul`.")]
    parameter: Annotated[str | None, Column("One that it takes, or an op's input or attr. NULL for the name itself.")]
    kind: Annotated[
        str, Column("`module`, `class`, `function`, `method`, `property`, `constant`, `op`, `alias` or `parameter`.")
    ]
    alias_of: Annotated[
        str | None, Column("For an alias, the main name of the same thing. This and `kind` are as of `last`.")
    ]
    first: Annotated[str, Column("A `releases.release`.")]
    last: Annotated[str, Column("Likewise. It is the newest while the name still exists.")]


@table("_entry_ops", indexes=["entry rank", "op fit"])
class EntryOpRow(NamedTuple):
    """The ops that each public thing, and each gradient function, may run."""

    entry: Annotated[int, Column("As in `api_names`. A plain definition's entry is its symbol id.")]
    op: OpName
    rank: Annotated[int, Column("1 for the op that does the work.")]
    inferred: Annotated[bool, Column("1 if the path ends at an operator or passes an abstract method.")]
    score: Annotated[float, Column("Lower for the ops that are likelier to do the entry's work.")]
    fit: Annotated[float, Column("Lower for the entries that best stand for the op.")]
    via: Annotated[str, Column("The symbol ids on the call path, separated by commas.")]
    usual: Annotated[bool, Column("0 if only other arguments than the defaults, or other kinds of tensor, lead to it.")]
    works: Annotated[bool, Column("1 if this one op does the entry's work, so that its kernels are worth showing.")]
    observed: Annotated[bool, Column("1 if a run of it showed this op.")]


@table("_entry_calls", indexes=["entry"])
class EntryCallRow(NamedTuple):
    """The bindings, and the methods that Keras lets its users override, in which the work of an entry is done."""

    entry: Annotated[int, Column("As in `_entry_ops`.")]
    symbol_id: Annotated[int, Column("The method, or `bindings.binding_id`.")]
    score: Annotated[float, Column("Lower is likelier.")]
    via: Annotated[str, Column("As in `_entry_ops`.")]


@table("_entry_docs")
class EntryDocRow(NamedTuple):
    """The docstrings of public things that have no definition of their own, such as `tf.train.Example`."""

    entry: Annotated[int, Column("As in `_entry_ops`.", key=True)]
    summary: Annotated[str, Column("As in `docstrings`.")]
    text: Annotated[str, Column("As in `docstrings`.")]


@table("_forms", indexes=["entry"])
class FormRow(NamedTuple):
    """The ops whose result a public function returns as it is. Where it has several, its arguments choose."""

    entry: Annotated[int, Column("As in `_entry_ops`.")]
    op: OpName


@table("_passages", indexes=["entry"])
class PassageRow(NamedTuple):
    """The ops that a public function's first argument enters unchanged. A set of dtypes is bits of `dtypes.KNOWN`."""

    entry: Annotated[int, Column("As in `_entry_ops`.")]
    op: OpName
    input: Annotated[int, Column("The position of the op's input.")]
    carries: Annotated[bool, Column("1 if the op hands the values on as they are.")]
    entering: Annotated[int, Column("The dtypes for which it may enter this op.")]
    needing: Annotated[int, Column("Those for which the function cannot return unless one of these ops takes it.")]
    sufficing: Annotated[int, Column("Those for which the function does nothing else that depends on it.")]


@table("_topics")
class TopicRow(NamedTuple):
    """What `search` can find. The id is the rowid in `_topic_words`."""

    id: Annotated[int, Column("The topic.", key=True)]
    name: Annotated[str, Column("A canonical public name, an op or a C++ name.")]
    kind: Annotated[str, Column("`op`, or a symbol's kind.")]
    symbol_id: Annotated[int | None, Column("NULL for an op.")]
    preference: Annotated[int, Column("As in `api_names`.")]


@table("_file_words")
class FileWordsRow(NamedTuple):
    """The words of each file, so that `grep` reads only the files that can match."""

    path: Annotated[str, Column("The file.")]
    words: Annotated[bytes, Column("Distinct, in lower case, separated by spaces.")]


@table("_blobs")
class BlobRow(NamedTuple):
    """Binary facts from the probe."""

    key: Annotated[
        str, Column("`descriptors`: the protobuf schemas of models. `probe STAMP`: its whole answer.", key=True)
    ]
    data: Annotated[bytes, Column("A serialised FileDescriptorSet, or compressed JSON.")]


@table("_columns")
class ColumnRow(NamedTuple):
    """These comments, for `sql --schema`, which does not import SQLAlchemy."""

    relation: Annotated[str, Column("A table or view.")]
    name: Annotated[str | None, Column("NULL for the comment on the relation itself.")]
    comment: Annotated[str | None, Column("The comment.")]
