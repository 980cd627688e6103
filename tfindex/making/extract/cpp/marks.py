"""Finds the lines of kernel code that hand work to a library, ask about determinism, or test a Lite dtype."""

import re
from collections.abc import Iterator

from tfindex.common.kernels import OWN_CUDA
from tfindex.making.extract.cpp.facts import CppSymbol, KernelCodeMark, MarkKind
from tfindex.making.extract.cpp.text import Text
from tfindex.making.extract.facts import decoded

# How kernels call each library: directly, or through TensorFlow's wrapper of it. A kernel that uses several is said to
# use them in this order. Each pattern starts with plain text, which is what makes the search fast.
LIBRARY_CALLS = {
    "oneDNN": (rb"execute_primitives\(", rb"execute\(", rb"dnnl_\w*gemm\w*\(", rb"threadpool_interop::\w*gemm\("),
    "cuDNN": (
        rb"LaunchAutotunedConv\(",
        rb"AsDnn\(",
        rb"Then(?:Convolve|Pool|BatchNormalization|Normalize|Rnn|CtcLoss)\w*\(",
    ),
    "cuSOLVER": (rb"solver->(?:Potrf(?:Batched)?|Getrf|Getrs|Geqrf|Unmqr|Ungqr|Heevd|Gesvd|GesvdjBatched)\(",),
    "cuSPARSE": (
        rb"sparse\w*(?:\.|->)(?:Gtsv|Csr|Coo|SpMM|SpGEMM)(?!\w*BufferSize)\w*[(<]",
        rb"&GpuSparse::(?!\w*BufferSize)",
    ),
    "cuBLAS": (
        rb"Blas(?:Gemm|Gemv|Trsm|LtMatmul)\w*\(",
        rb"ExecuteOnStream\(",
        rb"solver->(?:Geam|Trsm|Trsv|(?:Getr\w|MatInv|Trsm)Batched)\(",
    ),
    "cuFFT": (rb"DoFft\(", rb"ThenFft\("),
    "NCCL": (rb"NcclManager::instance\(",),
    OWN_CUDA: (rb"LaunchKernel\(", rb"<<<"),
    "CUB": (rb"gpuprim::Device\w+::", rb"cub::Device\w+::"),
    "DUCC": (rb"ducc0::google::\w+[(<]",),
    "gemmlowp": (rb"gemmlowp::Gemm\w*<",),
    "libjpeg": (rb"jpeg::(?:Uncompress|Compress|GetImageInfo)\(",),
    "libpng": (rb"png::(?:CommonFinishDecode|WriteImageToBuffer)\(",),
    "giflib": (rb"gif::Decode\(",),
    "libwebp": (rb"webp::Decode\w+\(",),
    "RE2": (rb"RE2::(?:FullMatch|GlobalReplace|Replace|PartialMatch)\(",),
    "ICU": (rb"ucnv_\w+\(", rb"uscript_getScript\(", rb"icu::UnicodeString\b"),
    "Eigen": (
        rb"\.device\((?![^;=]*=\s*[\w.>()-]*\.constant\([^;+*/]*;)",  # To fill with one number is no arithmetic.
        rb"Eigen::(?:LLT|\w+PivLU|\w+SVD|\w*EigenSolver|\w*HouseholderQR|\w+Decomposition|Simplicial\w+|\w+Ordering)\b",
        rb"\.(?:noalias\(\)|llt\(\)|ldlt\(\)|array\(\)|cwise[A-Z]\w+\(|reduce\(|(?:sqrt|exp|log|inverse)\(\);)",
        rb"\.col\([^;]*\)\s*\+=",
        rb"triangularView<",
    ),
}
CALLS = [(library, re.compile(call)) for library, calls in LIBRARY_CALLS.items() for call in calls]
ONEDNN_FILE = re.compile(r"mkl|onednn", re.IGNORECASE)  # Elsewhere `execute` is somebody else's method.
# With the next statement, in which an answer that was put in a variable is used.
DETERMINISM = re.compile(rb"OpDeterminismRequired\(\)(?!\s*\{)(?:;[^;{}]*)?")
LITE_TYPE = re.compile(rb"case\s+kTfLite((?:U?Int|B?Float|Complex)\d+|Bool|String)\b")
# An Eigen assignment whose right side has no operator, and no method but those that rearrange.
MOVING = re.compile(
    rb"\.device\([^;=]*\)\s*=\s*[\w>-]+"
    rb"(?:\.(?:template )?(?:shuffle|reshape|slice|chip|cast|broadcast|pad)\b[^;.+*/]*)*;"
)
CODE_KINDS = ("function", "method", "macro")
TENSORFLOWS_OWN = ("tensorflow/", "third_party/", "xla/", "tsl/")


def read_marks(text: Text, path: str, symbols: list[CppSymbol]) -> list[KernelCodeMark]:
    found = sorted(_found(text.code, path), key=lambda one: one[2])
    if not found:
        return []
    owners: dict[int, int] = {}  # By line. An inner definition starts later, and so takes its lines over.
    for position, symbol in sorted(enumerate(symbols), key=lambda pair: pair[1].line):
        if symbol.kind in CODE_KINDS:
            owners |= dict.fromkeys(range(symbol.line, symbol.end_line + 1), position)
    return [
        KernelCodeMark(
            kind=kind, name=name, owner=owners[line], line=line, only_moves_data=bool(MOVING.match(text.code, offset))
        )
        for kind, name, offset in found
        if (line := text.line(offset)) in owners
    ]


def is_kernel_code(path: str) -> bool:
    """The user's own folders count too."""
    return "/kernels/" in path or not path.startswith(TENSORFLOWS_OWN)


def _found(code: bytes, path: str) -> Iterator[tuple[MarkKind, str, int]]:
    for asking in DETERMINISM.finditer(code):
        start = max(code.rfind(end, 0, asking.start()) for end in (b";", b"{", b"}"))
        is_for_gpu = b"GPUDevice" in code[start : asking.end()]
        yield MarkKind.DETERMINISM, "GPU" if is_for_gpu else "", asking.start()
    if "/lite/kernels/" in path:
        yield from ((MarkKind.LITE_TYPE, decoded(one[1]).lower(), one.start()) for one in LITE_TYPE.finditer(code))
    elif (is_onednn := ONEDNN_FILE.search(path)) or (is_kernel_code(path) and "/tf2xla/" not in path):
        for library, call in CALLS:
            if library != "oneDNN" or is_onednn:
                yield from ((MarkKind.LIBRARY, library, one.start()) for one in call.finditer(code))
