"""What one C++, TableGen, BUILD or test file says."""

from samples import code

from tfindex.making.extract.cpp.conditions import holds
from tfindex.making.extract.cpp.file import extract_cpp
from tfindex.making.extract.cpp.lite_patterns import read_tablegen
from tfindex.making.extract.cpp.lite_types import dtypes_in
from tfindex.making.extract.cpp.macros import Expander
from tfindex.making.extract.cpp.preprocessor import Preprocessor
from tfindex.making.extract.cpp.type_modifiers import type_of_number
from tfindex.making.extract.mentions import read_mentions
from tfindex.making.link.checks import check_row


def facts_of(source, path="a.cc"):
    return extract_cpp(code(source), path).facts


def said(check):
    return check.error, check.condition, check_row(1, check, 1, "a.cc").message


def test_each_way_to_fail_has_its_error_condition_and_message():
    expected = {
        'Status(error::NOT_FOUND, "No");': ("NotFound", None, "No"),
        'TF_SetStatus(s, TF_INVALID_ARGUMENT, "No");': ("InvalidArgument", None, "No"),
        'PyErr_Format(PyExc_TypeError, "%s, %d, %d", a, b);': ("TypeError", None, "{a}, {b}, {...}"),
        'errors::Aborted(absl::Substitute("$1 of $0", a, b));': ("Aborted", None, "{b} of {a}"),
        'string msg = "A"; msg += "B"; StrAppend(&msg, c); errors::Aborted(msg);': ("Aborted", None, "AB{c}"),
        'string msg = "A"; msg = "B"; errors::Aborted(msg);': ("Aborted", None, "B"),
        'if (TF_PREDICT_FALSE(a > b)) LOG(FATAL) << "No";': ("Fatal", "a <= b", "No"),
        'if (a) {} else if (b) {} else errors::Internal("No");': ("Internal", "a || b", "No"),
        'TF_REQUIRES(ok, errors::Internal("No"));': ("Internal", "ok", "No"),
        "TF_LITE_ENSURE(c, a > 0);": ("Lite", "a > 0", "a > 0 was not true."),
        "TF_LITE_ENSURE_EQ(c, a, b);": ("Lite", "a == b", "a != b"),
        'TF_LITE_ENSURE_MSG(c, ok, "No");': ("Lite", "ok", "No"),
        'TF_LITE_KERNEL_LOG(c, "No %d", n);': ("Lite", None, "No {n}"),
        'op.emitError() << "No " << n;': ("Lite", None, "No {n}"),
    }
    for name, sign in {"NE": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}.items():
        expected[f'CHECK_{name}(a, b) << "!";'] = ("Fatal", f"a {sign} b", f"Check failed: a {sign} b !")
    assert {body: said(facts_of(f"void F() {{ {body} }}").checks[0]) for body in expected} == expected


def test_a_check_knows_its_inputs_and_the_tests_further_out():
    facts = facts_of(
        """
        void F(OpKernelContext* c) {
          auto x = c->input(1);
          if (a) {} else if (b || d) { OP_REQUIRES(c, x.dims() == 2, errors::Internal("No")); }
          LOG(WARNING) << "Slow " << n;
          getenv("TF_A");
        }
        """
    )
    (check,) = facts.checks
    assert check.when == "!(a) && (b || d)"
    assert [one for one in check.about if one.isdigit()] == ["1"]
    assert ([said(one) for one in facts.log_lines], facts.settings) == (
        [("warning", None, "Slow {n}")],
        [(0, "TF_A", 5)],
    )


def test_conditions_have_the_operators_of_c():
    true = (
        "1<2; 2<=2; 2>1; 2>=2; 1!=2; 5-2-1==2; 1+2*3==7; 7/2==3; (6&3)==2; (6|3)==7; (6^3)==5; 1||0&&0; 0x10==16; -1<0"
    )
    false = "2<2; 3<=2; 2>2; 1>=2; 1&&0; !1; UNKNOWN; defined(X); __has_include(<a>); 1/0; (1"
    assert [one for one in f"{true}; {false}".split("; ") if holds(one, {}, Expander())] == true.split("; ")


def test_a_branch_is_compiled_left_out_or_unknown():
    facts = facts_of("#if _WIN32\nint a;\n#elif GOOGLE_CUDA\nint b;\n#else\nint c;\n#endif\n#if X\nint d;\n#endif")
    assert facts.branches == [(range(1, 3), False), (range(3, 5), True), (range(5, 7), False), (range(8, 10), None)]
    assert [one.name for one in facts.symbols if one.is_dead] == ["a", "c"]


def test_registrations_keep_every_part_and_their_guard():
    source = """
        REGISTER_OP("A").Input("x: N*T").Output("y: float").Attr("T: {half, float} = DT_FLOAT")
          .Attr("p: {'S', 'V'} = 'S'").Attr("b: bool = true").Attr("l: list(int) >= 1")
          .SetIsStateful().Deprecated(3, "Old").SetShapeFn(shape::Same);
        #if GOOGLE_CUDA || X
        REGISTER_KERNEL_BUILDER(Name("A").Device(DEVICE_GPU).HostMemory("x").Label("l").Priority(2)
          .TypeConstraint<float>("T"), AOp<float>);
        #else
        REGISTER_KERNEL_BUILDER(Name("A").Device(DEVICE_CPU_XLA_JIT), BOp);
        #endif
        """
    found = Preprocessor("a.cc", extract_cpp(code(source), "a.cc").directives, lambda name: {}).registrations()
    (op,) = found.ops
    assert (op.inputs, op.outputs) == ([("x", "N * T")], [("y", "float32")])
    assert (op.stateful, op.deprecation, op.shape_function, op.line, op.end_line) == (True, "Old", "shape::Same", 1, 3)
    assert op.attrs == [
        ("T", "type", "float32", ("float16", "float32")),
        ("p", "string", '"S"', ('"S"', '"V"')),
        ("b", "bool", "True", ()),
        ("l", "list(int)", None, ()),
    ]
    assert found.kernels == [
        ("A", "GPU", (("T", ("float32",), True),), "l", 2, ("x",), "AOp<float>", 5, "GOOGLE_CUDA || X", True),
        ("A", "XLA_CPU_JIT", (), None, 0, (), "BOp", 8, "!(GOOGLE_CUDA || X)", False),
    ]


def test_a_number_has_the_narrowest_type_that_holds_it():
    expected = {"2147483647": "int32_t", "2147483648": "int64_t", "0x80000000": "uint32_t", "0x100000000": "int64_t"}
    expected |= {"1u": "uint32_t", "1UL": "uint64_t", "1LL": "long long", "1.f": "float", "1.0": "double"}
    assert {number: type_of_number(number) for number in expected} == expected


def test_declarations_have_their_kind_and_number_of_arguments():
    facts = facts_of("struct A { virtual int F(int a, int b = 1) const; static const int k = 1; const int n; }; int v;")
    assert [one.kind for one in facts.symbols] == ["struct", "method", "constant", "field", "variable"]
    method = facts.symbols[1]
    assert (method.arity, method.virtual, method.is_const, method.has_body) == ((1, 2), True, True, False)


def test_lite_registrations_have_their_lowest_and_highest_version():
    facts = facts_of('void F() { AddBuiltin(BuiltinOperator_ADD, R(), 2, 5); AddCustom("Mine", R()); }')
    assert [one[:3] for one in facts.lite_registrations] == [("ADD", True, (2, 5)), ("Mine", False, (1, 1))]


def test_tablegen_gives_patterns_and_the_dtypes_of_the_first_data():
    source = """
        def A : Pat<(TF_AOp F32Tensor:$x, (Arith_ConstantOp $k)), (TFL_BOp $x), [(IsAllOnes $d)]>;
        def B : Pat<(TF_COp (TF_DOp $x)), (TFL_EOp $x)>;
        def TFL_BOp : TFL_Op<"b"> {
          let arguments = (ins TFL_BoolTensor:$cond, TFL_TensorOf<[F32, QI8]>:$x);
        }
        """
    patterns, dtypes = read_tablegen(code(source))
    assert patterns == [
        ("TF_A", ("TFL_B",), "k is a constant, and the dtype is float32, and d is all ones", 1, ()),
        ("TF_C", ("TFL_E",), None, 2, ("TF_D",)),
    ]
    assert dtypes == {"TFL_B": ["float32", "int8"]}
    assert dtypes_in("I1, QUI8, BF16, TFL_Str, Complex<F<32>>") == ["bool", "uint8", "bfloat16", "string", "complex64"]


def test_a_library_is_marked_only_in_code_that_can_use_it():
    source = "void F() {\n o.device(d)=a+b;\n o.device(d)=a.shuffle(p);\n o.device(d)=o.constant(0);\n execute(x);\n}"

    def marks(path):
        return [(one.name, one.line, one.only_moves_data) for one in facts_of(source, path).marks]

    eigen = [("Eigen", 2, False), ("Eigen", 3, True)]
    assert marks("tensorflow/core/kernels/a.cc") == marks("mine/a.cc") == eigen
    assert marks("tensorflow/core/kernels/mkl/a.cc") == [*eigen, ("oneDNN", 5, False)]
    assert marks("tensorflow/core/a.cc") == marks("tensorflow/tf2xla/kernels/a.cc") == []


def test_only_tests_that_run_and_libraries_mention_an_op():
    source = """
        class T:
          @test_util.run_v1_only
          def testOld(self): math_ops.old(1)
          def testA(self): math_ops.add(1); np_math_ops.no(1)
          def testB(self): math_ops.add(1); raw_ops.Sub(1)
        class ABenchmark:
          def run(self): math_ops.slow(1)
        """
    assert read_mentions("k/a_test.py", code(source)) == [
        ("test", "add", "testA", 4, "math_ops.add"),
        ("test", "Sub", "testB", 5, "raw_ops.Sub"),
    ]
    build = """
        lib(name="a", prefix="p", srcs=glob(["*.cc", "a.h"], exclude=["no.cc"]), gpu_srcs=[":g.cc"])
        tf_cc_test(name="t", srcs=["t.cc"])
        lib(name="android_all", srcs=["a.cc"])
        """
    assert [one[1:4] for one in read_mentions("k/BUILD", code(build))] == [
        (path, "//k:a", 1) for path in ("k/p*.cc", "k/*.cc", "k/g.cc")
    ]
