"""The values of `kernel_libraries.library` that name no library."""

OWN_CODE = "own code"
OWN_CUDA = "own CUDA kernel"
GENERATED = "MLIR-generated kernel"
