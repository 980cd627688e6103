"""Each source marks what its names mean. `«A::f»` before a name is the end of its qualified name.

With a `?` the link must be uncertain, and with `-` there must be none.
"""

import json
import random
import re

import pytest
from samples import TREE, WHEEL, World, code, write_files

import tfindex

MARK = re.compile(r"«([^»]*)»")
KERNELS = "tensorflow/core/kernels/"
CPP = {
    KERNELS + "pantry.h": """
        namespace tensorflow {
        #define STIR(x) (x)
        enum Heat { kLow, kHigh };
        constexpr int kShelves = 3;
        inline Status OkStatus() { return Status(); }
        class ShapeBase { public: int dim_size(int i) const; };
        class Shape : public «ShapeBase»ShapeBase {};
        class Jar {
         public:
          const Shape& shape() const { return «Jar::shape_»shape_; }
          template <typename T> T flat();
          // Takes the contents of another.
          bool CopyFrom(const Jar& other);
          virtual bool IsHeavy() { return false; }
          int grams;
         private:
          Shape shape_;
        };
        class Crock : public Jar { bool IsHeavy() override { return true; } };
        class Urn : public Crock { bool IsHeavy() override; };
        class Recipe { public: bool CopyFrom(const Recipe& other); int Serves(); };
        class Pantry { public: Jar& input(int i); StatusOr<Jar*> Find(); std::vector<Jar> jars; };
        using Pot = Jar;
        template <typename Any> Status Cook(Pantry* ctx, std::unique_ptr<Recipe> recipe, Pot pot, Any any);
        namespace cellar { int Count(); }
        int Count();
        }
        """,
    KERNELS + "pantry.cc": """
        #include "tensorflow/core/kernels/pantry.h"
        namespace tensorflow {
        bool Jar::CopyFrom(const «Jar»Jar& other) { return other.«Jar::grams»grams > «Jar::grams»grams; }
        namespace cellar { int Twice() { return «cellar::Count»Count() + ::tensorflow::«tensorflow::Count»Count(); } }
        template <typename Any> Status Cook(Pantry* ctx, std::unique_ptr<Recipe> recipe, «Pot»Pot pot, Any any) {
          ctx->«Pantry::input»input(0).«Jar::shape»shape().«ShapeBase::dim_size»dim_size(«kShelves»kShelves);
          auto& jar = ctx->input(«kHigh»kHigh);
          /* 名 */ jar.«Jar::flat»flat<float>();
          «STIR»STIR(jar.«Jar::CopyFrom»CopyFrom(pot));
          recipe->«Recipe::CopyFrom»CopyFrom(*recipe);
          pot.«Jar::IsHeavy»IsHeavy();
          for (const auto& one : ctx->«Pantry::jars»jars) one.«Jar::shape»shape();
          TF_ASSIGN_OR_RETURN(Jar * found, ctx->«Pantry::Find»Find());
          found->«Jar::grams»grams;
        #if TENSORFLOW_USE_ROCM
          ctx->Find().value()->«Jar::shape»shape();
        #else
          int kShelves = 1;
          «-»kShelves++;
        #endif
          any.«Recipe::Serves?»Serves();
          any.«-»CopyFrom(jar);
          return absl::«-»OkStatus();
        }
        }
        """,
    "tensorflow/python/cook_wrapper.cc": """
        #include "tensorflow/core/kernels/pantry.h"
        PYBIND11_MODULE(_pywrap_cook, m) {
          m.def("Cook", [](int a) { return tensorflow::Cook(nullptr, nullptr, {}, a); });
          py::class_<tensorflow::Jar>(m, "Jar").def("copy_from", &tensorflow::Jar::CopyFrom);
        }
        """,
    KERNELS + "pour.cc": """
        void Pour();
        void Pour(int cups);
        void Pour(int cups, int spoons, int drops = 0);
        void Serve() {
          Pour(1, 2);
          Pour(1);
          Pour();
          Pour(1, 2, 3);
        }
        struct Cup {
          Cup() : a(1),
        #if OLD
            b(2) {}
        #else
            c(3) {}
        #endif
        };
        struct Saucer {};
        """,
    # Two kernels' classes of one name, and two specialisations.
    KERNELS + "a_far.h": "class WhiskOp : public OpKernel { void Compute(Context* c) override {} };",
    KERNELS + "near.h": '#include "tensorflow/core/kernels/a_far.h"\n'
    "class WhiskOp : public OpKernel { void Compute(Context* c) override {} };",
    KERNELS + "whisk_op.cc": """
        #include "tensorflow/core/kernels/near.h"
        REGISTER_OP("Whisk").Input("x: T").Attr("T: type");
        REGISTER_KERNEL_BUILDER(Name("Whisk").Device(DEVICE_CPU), WhiskOp);
        """,
    KERNELS + "knead_op.cc": """
        REGISTER_OP("Knead").Input("x: T").Attr("T: type");
        Status CheckDough(int n) {
          if (n < 0) return errors::InvalidArgument("The dough has run out entirely");
          return OkStatus();
        }
        template <typename D, typename T> class KneadOp : public OpKernel {
          void Compute(Context* c) override { OP_REQUIRES_OK(c, CheckDough(1)); } };
        template <typename T> class KneadOp<GPUDevice, T> : public OpKernel {
          void Compute(Context* c) override {} };
        template <> class KneadOp<GPUDevice, int32> : public OpKernel {
          void Compute(Context* c) override {} };
        REGISTER_KERNEL_BUILDER(Name("Knead").Device(DEVICE_CPU), KneadOp<CPUDevice, float>);
        REGISTER_KERNEL_BUILDER(Name("Knead").Device(DEVICE_GPU).TypeConstraint<float>("T"), KneadOp<GPUDevice, float>);
        REGISTER_KERNEL_BUILDER(Name("Knead").Device(DEVICE_GPU).TypeConstraint<int32>("T"), KneadOp<GPUDevice, int32>);
        """,
}
PYTHON = {
    "tensorflow/python/_pywrap_cook.so": "",
    "tensorflow/python/_pywrap_cook.pyi": "def Cook(a: int) -> None: ...",
    "tensorflow/python/keras/layers.py": "class Blender: pass\nclass Sieve: pass",
    "keras/src/sieve.py": "class Sieve: pass",
    "tensorflow/python/diner.py": """
        from tensorflow.python import kitchen
        from tensorflow.python.kitchen import «kitchen.MOST»MOST

        LIMIT = kitchen.«kitchen.LIMIT»LIMIT
        BILL = «diner.LIMIT»LIMIT + «kitchen.MOST»MOST + kitchen.«kitchen.whisk»whisk
        """,
    "tensorflow/python/kitchen.py": """
        from tensorflow.python import _pywrap_cook
        from tensorflow.python.ops.blend_ops import «blend_ops.blend»blend as mix
        from PIL import Image

        LIMIT = «blend_ops.blend»mix(1, 2)
        MOST = «kitchen.LIMIT»LIMIT
        whisk = Utensil(made_by=«blend_ops.blend»mix)
        stir = «blend_ops.blend»mix

        def _checker():
          def inner(): pass
          return inner

        check = _checker()

        def taste():
          return «kitchen.check»check(«kitchen.MOST»MOST, «kitchen.whisk»whisk, «kitchen.stir»stir(1))

        class Oven:
          def heat(self):
            raise NotImplementedError
          def save(self): pass
          keep = «kitchen.Oven.save»save

        class GasOven(«Oven»Oven):
          def heat(self):
            return super().«kitchen.Oven.heat»heat()

        class Cook:
          def __init__(self):
            self.oven = «GasOven»GasOven()

          def bake(self, other: Oven, mix):
            self.«Cook.oven»oven.«GasOven.heat»heat()
            名 = other.«kitchen.Oven.heat»heat() + «kitchen.LIMIT»LIMIT
            «-»mix(1)
            other.«Oven.keep»keep()
            Image.open("a").«Oven.save?»save()
            return _pywrap_cook.«_pywrap_cook.Cook»Cook(1)
        """,
}
MARKED = [
    (path, number, len(MARK.sub("", line[: mark.start()])) + 1, mark[1])
    for path, text in (CPP | PYTHON).items()
    for number, line in enumerate(code(text).decode().split("\n"), 1)
    for mark in MARK.finditer(line)
]


@pytest.fixture(scope="module")
def kitchen(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("kitchen"))
    for root, files in ((world.tree, CPP), (world.site, PYTHON)):
        write_files(root, {path: MARK.sub("", text) for path, text in files.items()})
    assert world.build().returncode == 0
    return world


@pytest.fixture
def index(kitchen, monkeypatch):
    monkeypatch.setenv("TFINDEX_DB", str(kitchen.db))
    with tfindex.open_index() as index:
        yield index


@pytest.mark.parametrize(("path", "line", "column", "meant"), MARKED)
def test_what_each_name_means(index, path, line, column, meant):
    query = "SELECT qualified_name, certain FROM refs JOIN symbols ON id = symbol_id"
    links = list(index.sql(f"{query} WHERE (refs.path, refs.line, refs.col) = ('{path}', {line}, {column})").rows)
    ending = meant.rstrip("?")
    assert [(name[-len(ending) :], certain) for name, certain in links] == [(ending, meant == ending)] * (meant != "-")


def test_uses_that_are_unresolved_are_counted(index, run):
    answer = index.callers("Jar::CopyFrom")
    assert ("tensorflow::Cook" in [caller.name for caller in answer.callers], answer.unresolved) == (True, 1)
    assert "1 more use of this name is unresolved" in run("refs", "Jar::CopyFrom").stdout


def test_a_call_means_the_overload_that_takes_so_many_arguments(index):
    query = "SELECT symbols.line FROM refs JOIN symbols ON id = symbol_id WHERE name = 'Pour' ORDER BY refs.line"
    assert [line for (line,) in index.sql(query).rows] == [3, 2, 1, 3]


def test_a_call_by_another_name_still_calls_the_function(index):
    assert "tensorflow.python.kitchen.taste" in [caller.name for caller in index.callers("tf.blend").callers]


def test_branches_inside_a_list_do_not_swallow_the_classes_that_follow(index):
    assert index.query("Saucer").definition.qualified_name == "Saucer"


def test_callees(index):
    called = {
        callee.symbol.name.removeprefix("tensorflow::"): callee.certain
        for callee in index.callees("tensorflow::Cook").callees
    }
    assert (called["Jar::CopyFrom"], called["ShapeBase::dim_size"], called["Recipe::Serves"]) == (True, True, False)


def test_families(index, run):
    family = index.query("Jar").family
    assert [one.name for one in family.derived] == ["tensorflow::Crock", "tensorflow::Urn"]
    assert {"shape", "grams"} <= {one.name.rpartition("::")[2] for one in family.members}
    assert len(index.refs("Jar::IsHeavy").overrides) == 2
    assert index.query("Shape::dim_size").definition.name == "tensorflow::ShapeBase::dim_size"
    assert "GasOven.heat" in run("source", "kitchen.Oven.heat").stdout


def test_a_declaration_and_its_definition_are_one_answer(index):
    answer = index.query("Jar::CopyFrom")
    assert (answer.definition.location.path, answer.definition.summary) == (
        KERNELS + "pantry.cc",
        "Takes the contents of another.",
    )
    assert ([at.path for at in answer.declarations], answer.alternatives) == ([KERNELS + "pantry.h"], [])


def test_bindings_lead_both_ways(index):
    assert index.query("_pywrap_cook.Cook").runs.name == "tensorflow::Cook"
    assert index.query("_pywrap_cook.Jar.copy_from").runs.name == "tensorflow::Jar::CopyFrom"
    assert [caller.name for caller in index.callers("tensorflow::Cook").callers if caller.through] == [
        "tensorflow.python.kitchen.Cook.bake"
    ]


def test_with_a_wheel_alone_a_binding_names_its_module(kitchen, run, tmp_path):
    assert run("build", "--python", kitchen.python, "--db", tmp_path / "wheel.db").returncode == 0
    shown = run("query", "_pywrap_cook.Cook", "--db", tmp_path / "wheel.db").stdout
    assert re.search(r"ompiled.*_pywrap_cook", shown)


@pytest.mark.slow
def test_a_member_that_only_the_sources_show_is_no_change(world, run, tmp_path):
    write_files(world.tree, {path: MARK.sub("", text) for path, text in CPP.items()})
    public = world.site / "tensorflow/__init__.py"
    write_files(
        world.site,
        {
            "tensorflow/python/_pywrap_cook.so": "",
            "tensorflow/python/jars.py": "import tensorflow.python._pywrap_cook as cook\nclass Jar(cook.Jar): pass",
            "tensorflow/__init__.py": public.read_text() + "\nfrom tensorflow.python.jars import Jar",
        },
    )
    world.build()
    run("build", "--python", world.python, "--db", tmp_path / "wheel.db")
    with tfindex.open_index(world.db) as full, tfindex.open_index(tmp_path / "wheel.db") as wheel:
        assert "tf.Jar.copy_from" in full.complete("tf.Jar.co")
        assert [change.name for change in full.diff(wheel).changes if change.section == "names"] == []


def test_a_printed_location_is_a_name(index, run):
    location = index.query("Jar::CopyFrom").definition.location
    for place in (str(location), f"{location.path}:{location.line}"):
        assert json.loads(run("refs", place, "--json").stdout)["definition"]["name"] == "tensorflow::Jar::CopyFrom"


def test_the_nearest_include_holds_the_kernel(index):
    assert index.query("Whisk").op.kernels[0].method.location.path == KERNELS + "near.h"


@pytest.mark.parametrize(
    ("device", "dtype", "line"), [("CPU", "float32", 7), ("GPU", "float32", 9), ("GPU", "int32", 11)]
)
def test_the_most_specialised_template_holds_the_kernel(index, device, dtype, line):
    assert index.query("Knead", device=device, dtype=dtype).op.kernels[0].method.location.line == line


def test_a_check_belongs_to_the_ops_that_call_it(index):
    assert [op.name for op in index.explain("InvalidArgumentError: The dough has run out entirely").ops] == ["Knead"]


def test_keras_ranks_above_its_stale_copy(index):
    assert index.query("Sieve").definition.location.path == "keras/src/sieve.py"
    assert index.query("Blender").definition.location.path == "keras/src/layers.py"


def test_keys_outlast_an_edit(world):
    def keys():
        assert world.build().returncode == 0
        with tfindex.open_index(world.db) as index:
            return dict(index.sql("SELECT key, qualified_name FROM symbols").rows)

    before = keys()
    for file in (world.tree / KERNELS / "blend_op.h", world.site / "tensorflow/python/ops/blend_ops.py"):
        file.write_bytes(code("int New();\n" if file.suffix == ".h" else "def new(): pass\n") + file.read_bytes())
    after = keys()
    assert (before.items() <= after.items(), len(after)) == (True, len(before) + 2)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT symbol_id, path, line, col, role, owner_id, certain FROM refs",
        "SELECT symbol_id, base_id FROM bases JOIN symbols ON id = base_id WHERE language = 'python'",
        "SELECT symbol_id, base_id FROM overrides JOIN symbols ON id = base_id WHERE language = 'cpp'",
        "SELECT path, line, symbol_id FROM bindings WHERE name = 'tensorflow.python._pywrap_cook.Cook'",
    ],
)
def test_the_contracts_relations(index, query):
    assert list(index.sql(query).rows)


@pytest.mark.slow
def test_mangled_and_endless_sources_never_stop_a_build(world):
    choose, files = random.Random(11), {}
    for number in range(400):
        path, text = choose.choice(
            [pair for pair in (CPP | PYTHON | TREE | WHEEL).items() if pair[0].endswith((".cc", ".h", ".py"))]
        )
        words = re.split(r"(\W)", MARK.sub("", code(text).decode()))
        for _ in range(choose.randrange(1, 9)):
            words[choose.randrange(len(words))] = choose.choice(
                ["", "", "::", "<", "(", ".", "\n#define M(a) ", *choose.choices(words, k=3)]
            )
        files[f"m{number}{path[path.rindex('.') :]}"] = "".join(words)
    links = range(1300)  # More than Python can recurse.
    files["deep.cc"] = (
        "void F(const A* a, int b = " + "(" * 2000 + "1" + ")" * 2000 + ");\nvoid G(const A* a) { F(a, 1); }"
    )
    files["pairs.cc"] = (
        "".join(f"using P{n + 1} = pair<P{n}, P{n}>;\n" for n in range(28)) + "void F(P28); void F(int);"
    )
    files["aliases.cc"] = "".join(f"using A{n} = A{n + 1};\n" for n in links) + "void F(A0 a) { a.b; }"
    files["bases.cc"] = "".join(f"class B{n} : B{n + 1} {{ int a; }};\n" for n in links)
    files["bases.py"] = "".join(f"class B{n}(B{n - 1}): pass\n" for n in reversed(links)) + f"B{links[-1]}().a"
    files["heirs.py"] = "".join(f"class B{n}(B{n - 1}):\n def f(self): return super().f()\n" for n in links)
    files["calls.py"] = "".join(f"def f{n}(x): return f{n + 1}(x)\n" for n in links)
    write_files(world.folder / "mine", files)
    built = world.build("--extra", world.folder / "mine")
    assert built.returncode == 0, built.stderr[-3000:]
