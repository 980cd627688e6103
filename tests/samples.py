"""A small made-up TensorFlow, laid out like the real one: a wheel in its own environment, and a source tree.

Its wheel cannot be imported, so its index is the static one.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
import sysconfig
import venv
from contextlib import closing
from pathlib import Path
from textwrap import dedent

from tfindex.common.cache.places import work_folder

WHEEL = {
    "tensorflow-9.1.0.dist-info/METADATA": "",
    "tensorflow/__init__.py": """
        import missing_library
        import sys as _sys
        from tensorflow._api.v2 import compat, math
        from tensorflow.python.framework.tensor import Tensor
        from tensorflow.python.ops.blend_ops import blend, cast_like
        from tensorflow.python.util.lazy_loader import KerasLazyLoader as _KerasLazyLoader
        _current_module = _sys.modules[__name__]
        setattr(_current_module, "keras", _KerasLazyLoader(globals()))
        """,
    "tensorflow/_api/v2/math/__init__.py": """
        from tensorflow.python.ops.blend_ops import blend, multiply
        from tensorflow.python.ops.gen_blend_ops import fold as fold_up
        """,
    "tensorflow/_api/v2/compat/__init__.py": "from . import v1",
    "tensorflow/_api/v2/compat/v1/__init__.py": "from tensorflow.python.ops.blend_ops import blend, to_blend",
    "tensorflow/python/framework/tensor.py": """
        class Tensor:
          LIMIT = 3

          @property
          def shape(self):
            "The sizes."
        """,
    "tensorflow/python/ops/blend_ops.py": '''
        from tensorflow.python.framework import tensor
        from tensorflow.python.ops import gen_blend_ops

        @tf_export("math.blend", "blend")
        @dispatch.add_dispatch_support
        def blend(a, b, weight=0.5, name=None):
          """Mixes two tensors by a weight.

          >>> tf.blend(1, 2)
          """
          if weight < 0:
            raise ValueError(f"The weight of a blend cannot be negative, but it is {weight}.")
          if a is None:
            a = gen_blend_ops.fold(b)
          return _blend(a, b)

        def _blend(a, b):
          return gen_blend_ops.blend(a, b)

        @deprecation.deprecated(None, "Use `tf.cast_like` instead.")
        def to_blend(x):
          return x

        def cast_like(x): pass
        def _times(x, y): pass
        multiply = wrap("product")(_times)
        tensor.Tensor._override_operator("__neg__", gen_blend_ops.fold)
        ''',
    "tensorflow/python/ops/gen_blend_ops.py": '''
        """Wrappers. This file is MACHINE GENERATED!"""
        def blend(a: Annotated[Any, TV_T], b, name=None):
          r"""Blends.

          Args:
            a: A `Tensor`. The first ingredient.
          """
          _ctx = _context.context()
          _op_def_library._apply_op_helper("Blend", a=a)

        def fold(x, name=None):
          r"""Folds a tensor in half."""
          _op_def_library._apply_op_helper(
              "Fold", x=x)
        ''',
    "tensorflow/python/ops/blend_grad.py": """
        from tensorflow.python.ops import gen_blend_ops

        @ops.RegisterGradient("Blend")
        def _BlendGrad(op, grad):
          return gen_blend_ops.fold(grad)

        ops.NotDifferentiable("Fold")
        """,
    "tensorflow/tools/compatibility/renames_v2.py": """
        renames = {"tf.mix": "tf.mixer", "tf.mixer": "tf.math.blend", "tf.to_blend": "tf.compat.v1.to_blend",
                   "tf.multiply": "tf.math.multiply", "tf.lost": "tf.compat.v1.lost"}
        addons_symbol_mappings = {"tf.contrib.image.swirl": "tfa.image.swirl"}
        """,
    "keras/__init__.py": "",
    "keras/_tf_keras/keras/__init__.py": "from keras import layers as layers",
    "keras/layers/__init__.py": "from keras.src.layers import Blender as Blender",
    "keras/src/layers.py": """
        import tensorflow.compat.v1 as tf

        class Base:
            def call(self, x):
                return self.work(x)

            def work(self, x):
                raise NotImplementedError

        class Blender(Base):
            "A layer that mixes."
            def __init__(self, weight=1):
                pass

            def work(self, x):
                return tf.blend(x, x)
        """,
}

TREE = {
    "tensorflow/tf_version.bzl": 'TF_VERSION = "9.1.0"',
    "tensorflow/core/api_def/base_api/api_def_Blend.pbtxt": """
        op {
          graph_op_name: "Blend"
          in_arg { name: "b" description: <<END
        The second ingredient.
        END
          }
          summary: "Blends \\"a\\" into b."
        }
        """,
    "tensorflow/core/framework/types.h": """
        #define CALL_REALS(m) m(float) m(Eigen::half)
        class OpKernel {};
        class Stage : public OpKernel {
          void Compute(Context* ctx) override { ComputeMatrix(ctx); }
        };
        """,
    "tensorflow/core/ops/math_ops.cc": """
        REGISTER_OP("Blend")
            .Input("a: T")
            .Input("b: T")
            .Output("mix: T")
            .Attr("T: {half, float, int32, uint8}")
            .Attr("gently: bool = false")
            .SetShapeFn([](InferenceContext* c) {
              if (c->Rank(0) != 2) {
                return errors::InvalidArgument("Ingredients differ in size: ", c->Size(0), " vs. ", c->Size(1));
              }
              return OkStatus();
            });
        REGISTER_OP("Fold").Input("x: float").Output("y: float");
        """,
    "tensorflow/core/kernels/blend_op.h": """
        #include "tensorflow/core/framework/types.h"
        namespace tensorflow {
        namespace functor {
        template <typename Device, typename T> struct Blend { void operator()(T* out); };
        }
        // Does the checking for all blends.
        template <typename Device, typename T>
        class BaseBlendOp : public OpKernel {
          void Compute(Context* ctx) override {
            OP_REQUIRES(ctx, a.size() == b.size(),
                        errors::InvalidArgument("Ingredients differ in size: ", a.size(), " vs. ", b.size()));
            OP_REQUIRES_OK(ctx, CheckBowl(ctx));
            functor::Blend<Device, T>()(out);
          }
        };
        template <typename Device, typename T>
        class BlendOp : public BaseBlendOp<Device, T> {};
        }
        """,
    "tensorflow/core/kernels/blend_op.cc": """
        #include "tensorflow/core/kernels/blend_op.h"
        namespace tensorflow {
        #define REGISTER(D, T) \\
          REGISTER_KERNEL_BUILDER(Name("Blend").Device(DEVICE_##D).TypeConstraint<T>("T"), BlendOp<D##Device, T>);
        #define REGISTER_CPU(T) REGISTER(CPU, T)
        CALL_REALS(REGISTER_CPU);
        #if GOOGLE_CUDA
        REGISTER(GPU, float);
        #elif TENSORFLOW_USE_ROCM
        REGISTER(GPU, Eigen::half);
        #endif
        REGISTER(DEFAULT, int32);
        }
        """,
    "tensorflow/core/kernels/blend_op_gpu.cu.cc": """
        #include "tensorflow/core/kernels/blend_op.h"
        template struct functor::Blend<GPUDevice, float>;
        """,
    "tensorflow/core/kernels/fold_op.cc": """
        #include "tensorflow/core/framework/types.h"
        class FoldOp : public Stage {
          void ComputeMatrix(Context* ctx);
        };
        void FoldOp::ComputeMatrix(Context* ctx) {}
        REGISTER_KERNEL_BUILDER(Name("Fold").Device(DEVICE_CPU), (FoldOp));
        """,
    "tensorflow/compiler/tf2xla/kernels/blend_op.cc": """
        class BlendOp : public XlaOpKernel {
          void Compile(Context* ctx) override {}
        };
        REGISTER_XLA_OP(Name("Blend").TypeConstraint("T", {DT_FLOAT, DT_HALF}), BlendOp);
        """,
    "tensorflow/tools/named.h": 'constexpr char kSiftOp[] = "Sift";',
    "tensorflow/tools/named.cc": '#include "tensorflow/tools/named.h"\nREGISTER_OP(kSiftOp);',
    "tensorflow/tools/interpreter.cc": "void Interpret() {}",
    "tensorflow/core/kernels/blend_op_test.cc": 'REGISTER_OP("OnlyInTests");',
}

CUSTOM_OPS = {
    "ops/halve.cc": """
        #include "tensorflow/core/framework/op_kernel.h"
        #include "tensorflow/core/framework/register_types.h"
        REGISTER_OP("Halve").Input("x: T").Output("y: T").Attr("T: realnumbertype");
        template <typename T>
        class HalveOp : public tensorflow::OpKernel {
          void Compute(tensorflow::OpKernelContext* ctx) override {}
        };
        #define REGISTER(T) \\
          REGISTER_KERNEL_BUILDER(Name("Halve").Device(DEVICE_CPU).TypeConstraint<T>("T"), HalveOp<T>);
        TF_CALL_REAL_NUMBER_TYPES(REGISTER);
        """,
    "halve.py": """
        import tensorflow as tf

        @tf.RegisterGradient("Halve")
        def _halve_grad(op, grad):
            return grad / 2

        _library = tf.load_op_library("halve.so")

        def halved(x):
            return _library.halve(x)
        """,
}


def code(text):
    return dedent(text).lstrip("\n").encode()


def write_files(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(code(text))


def empty_environment(folder):
    """The interpreter and the site-packages of a new environment."""
    venv.create(folder, symlinks=os.name != "nt")
    places = {"base": str(folder), "platbase": str(folder)}
    scripts, site = (Path(sysconfig.get_path(name, "venv", places)) for name in ("scripts", "purelib"))
    return scripts / ("python.exe" if os.name == "nt" else "python"), site


def rows_of(db):
    """Everything in an index that does not depend on when and where it was built."""
    with closing(sqlite3.connect(db)) as connection:
        tables = connection.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' "
            "AND name NOT IN ('meta', 'files') AND name NOT GLOB '_*_words*'"
        ).fetchall()
        return {name: connection.execute(f'SELECT * FROM "{name}"').fetchall() for (name,) in tables}


class World:
    seed = None  # A shelf with only the empty index and the history, which take half of a first build's time.

    def __init__(self, folder):
        self.folder, self.tree, self.db = folder, folder / "tree", folder / "out" / "index.db"
        self.python, self.site = empty_environment(folder / "env")
        write_files(self.site, WHEEL)
        write_files(self.tree, TREE)

    def command(self, *options):
        places = ["--python", self.python, "--source", self.tree, "--db", self.db]
        return [sys.executable, "-m", "tfindex", "build", *places, *options]

    def shelf(self):
        return Path(work_folder(self.db), "shelf")

    def common_shelf(self):
        shutil.copyfile(self.shelf(), copy := self.folder / "seed")
        with closing(sqlite3.connect(copy)) as shelf:
            shelf.executescript("DELETE FROM items WHERE slot != 'blank' AND path != 'history'; VACUUM")
        return copy

    def start_from_the_seed(self):
        self.shelf().parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.seed, self.shelf())

    def build_afresh(self, *options):
        """With nothing from its earlier builds but their options."""
        self.start_from_the_seed()
        os.utime(self.site / "keras/__init__.py")  # Otherwise the index is up to date.
        return self.build(*options)

    def build(self, *options, **how):
        if self.seed and not self.shelf().parent.exists():
            self.start_from_the_seed()
        return subprocess.run(self.command(*options), capture_output=True, encoding="utf-8", check=False, **how)


def advice_of(explanation):
    return [line for cause in explanation.causes for line in cause.lines()]
