"""What the writer and the readers of an index agree on about kernels and rewrites."""

# The values of `kernel_libraries.library` that name no library.
OWN_CODE = "own code"
OWN_CUDA = "own CUDA kernel"
GENERATED = "MLIR-generated kernel"

NO_SEED = "it has no seed"  # In `kernel_determinism.condition`.
ENUM_IN_NAME = r"DT_[A-Z\d_]+?(?=DT_|Op\b)"  # MlirAddV2GPUDT_HALFDT_HALFOp
GPU_FILE = r"_gpu\b|_gpu_|\.cu\.|/gpu_|/stream_executor/"
ANY_OP = "*"  # In `_atlas_op_files`, for a file that very many ops reach.
FUSED = "_Fused"  # `_FusedConv2D` is Conv2D with its neighbours.
REPLACED_IN_GRAPHS = ("FailureKernel", "NcclStubKernel")  # These only raise, but a pass takes their ops out of a graph.


def is_onednn_op(op: str) -> bool:
    return op.startswith("_Mkl")


def unversioned(op: str) -> str:
    return op.removesuffix("V2").removesuffix("V3")


# Ops that hand a tensor's values on as they are.
CARRIERS = frozenset({"Identity", "Reshape", "ExpandDims", "Squeeze", "Transpose", "EnsureShape"})
