"""The LiteRT operators that single ops really become, with Flex allowed: `python lite_conversions.py OUT.json`.

An op that fails to convert is left out, and named on standard error. One that the converter removes has no operators.
"""

import json
import re
import sys

import numpy as np
import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema

# Each op with its arguments. The names of INPUTS become arguments of the function, and all else is constant.
CALLS = """
    Abs(m) Add(m,m2) AddV2(m,m2) AddN([m,m2,m3]) Sub(m,m2) Mul(m,m2) Div(m,m2) RealDiv(m,m2) FloorDiv(m,m2)
    FloorMod(m,m2) Mod(n,n2) TruncateDiv(n,n2) DivNoNan(m,m2) MulNoNan(m,m2) Pow(m,m2) Maximum(m,m2) Minimum(m,m2)
    SquaredDifference(m,m2) Neg(m) Sign(m) Square(m) Sqrt(m) Rsqrt(m) Reciprocal(m) Exp(m) Expm1(m) Log(m) Log1p(m)
    Sin(m) Cos(m) Tan(m) Asin(m) Acos(m) Atan(m) Atan2(m,m2) Sinh(m) Cosh(m) Tanh(m) Sigmoid(m) Erf(m) Erfc(m) Lgamma(m)
    Digamma(m) Igamma(m,m2) Xlogy(m,m2) Xdivy(m,m2) Floor(m) Ceil(m) Round(m) Rint(m) IsNan(m) IsInf(m) IsFinite(m)
    Equal(m,m2) NotEqual(m,m2) Less(m,m2) LessEqual(m,m2) Greater(m,m2) GreaterEqual(m,m2) LogicalAnd(b,b2)
    LogicalOr(b,b2) LogicalNot(b) BitwiseAnd(n,n2) BitwiseOr(n,n2) BitwiseXor(n,n2) RightShift(n,n2) LeftShift(n,n2)
    Sum(m,1) Mean(i,[1,2]) Max(m,1) Min(m,1) Prod(m,1) All(b,1) Any(b,1) ArgMax(m,1) ArgMin(m,1) Cumsum(m,1)
    Cumprod(m,1) SegmentSum(m,n) SegmentMean(m,n) UnsortedSegmentSum(m,n,3) UnsortedSegmentMax(m,n,3)
    UnsortedSegmentMin(m,n,3) UnsortedSegmentProd(m,n,3) Cast(m,tf.int32) Bitcast(m,tf.int32) ClipByValue(m,0.,5.)
    Real(c) Imag(c) ComplexAbs(c) Complex(m,m2) Conj(c) Angle(c) Range(0,k,1) Bucketize(m,[0.,1.]) Bincount(n,5,v)
    Select(b,m,m2) SelectV2(b,m,m2) Where(b) Reshape(i,[1,-1]) Transpose(i,[0,3,1,2]) ExpandDims(rows,1)
    Squeeze(i,[0]) ConcatV2([m,m2],1) Pack([m,m2]) Unpack(m,4) Split(1,m,2) SplitV(m,[1,3],1,2) Slice(m,[1,0],[2,3])
    StridedSlice(m,[0,1],[4,4],[2,1]) Tile(m,[2,3]) Pad(m,[[1,1],[2,0]]) PadV2(m,[[1,1],[2,0]],-1.)
    MirrorPad(m,[[1,1],[2,0]],'REFLECT') Gather(m,n) GatherV2(m,n,1) GatherNd(m,pairs) ScatterNd(pairs,v,[5,5])
    TensorScatterUpdate(m,pairs,v) TensorScatterAdd(m,pairs,v) ReverseV2(m,[1]) ReverseSequence(m,n,1) Roll(m,1,0)
    OneHot(n,6,1.,0.) Shape(rows) Size(rows) Rank(rows) Fill(pair,1.5) ZerosLike(rows) OnesLike(rows) Identity(m)
    BroadcastTo(v,[3,4]) BroadcastArgs(pair,n) Unique(v) UniqueWithCounts(v) TopKV2(m,2) InvertPermutation(n)
    SparseToDense(pairs,[5,5],v,0.) SpaceToDepth(i,2) DepthToSpace(i,2) SpaceToBatchND(i,[2,2],[[0,0],[0,0]])
    BatchToSpaceND(batch,[2,2],[[0,0],[0,0]]) MatrixDiag(v) MatrixDiagV3(v,0,-1,-1,0.) MatrixSetDiag(m,v)
    MatrixDiagPartV3(m,0,0.) MatrixBandPart(m,-1,0) UpperBound(m,m2) FakeQuantWithMinMaxArgs(m)
    Relu(m) Relu6(m) LeakyRelu(m) Elu(m) Selu(m) Softplus(m) Softsign(m) Softmax(m) LogSoftmax(m) L2Loss(m)
    BiasAdd(i,w(4)) LRN(i) Conv2D(i,w(3,3,4,8),[1,2,2,1],'SAME') DepthwiseConv2dNative(i,w(3,3,4,1),[1,1,1,1],'SAME')
    Conv2DBackpropInput([1,16,16,2],w(3,3,2,4),i,[1,2,2,1],'SAME') Conv3D(volume,w(3,3,3,2,4),[1,1,1,1,1],'SAME')
    Conv3DBackpropInputV2([1,8,8,8,3],w(3,3,3,3,2),volume,[1,2,2,2,1],'SAME') MaxPool(i,[1,2,2,1],[1,2,2,1],'VALID')
    AvgPool(i,[1,2,2,1],[1,2,2,1],'VALID') MaxPool3D(volume,[1,2,2,2,1],[1,2,2,2,1],'VALID')
    AvgPool3D(volume,[1,2,2,2,1],[1,2,2,2,1],'VALID') Dilation2D(i,w(3,3,4),[1,1,1,1],[1,1,1,1],'SAME')
    FusedBatchNormV3(i,w(4),w(4),w(4),w(4),is_training=False) SoftmaxCrossEntropyWithLogits(m,m2) InTopKV2(m,n,2)
    ResizeBilinear(i,[16,16]) ResizeNearestNeighbor(i,[16,16]) ResizeBicubic(i,[16,16]) ResizeArea(i,[4,4])
    CropAndResize(i,m,n,[3,3]) NonMaxSuppressionV3(m,v,3,.5,.1) NonMaxSuppressionV4(m,v,3,.5,.1,True)
    NonMaxSuppressionV5(m,v,3,.5,.1,.5,True) RGBToHSV(rgb) AdjustHue(rgb,.1) AdjustContrastv2(rgb,2.)
    ExtractImagePatches(i,[1,2,2,1],[1,2,2,1],[1,1,1,1],'VALID') DecodeJpeg(text)
    MatMul(m,w(4,6)) BatchMatMulV2(s,s2) BatchMatMulV3(s,s2,tf.float32) Einsum([s,s2],'bij,bjk->bik') Svd(m) Qr(m)
    Cholesky(m) MatrixInverse(m) MatrixDeterminant(m) MatrixSolve(m,m2) SelfAdjointEigV2(m)
    FFT(c) IFFT(c) FFT2D(c) RFFT(m,[4]) RFFT2D(m,[4,4]) IRFFT(c,[6])
    RandomUniform(pair,tf.float32) RandomStandardNormal(pair,tf.float32) TruncatedNormal(pair,tf.float32)
    RandomUniformInt(pair,0,9) Multinomial(m,3) RandomShuffle(v) StatelessRandomUniform([2,3],pair)
    StringLower(words) StringLength(words) StringJoin([words,text]) StringToNumber(words) AsString(n)
    StringToHashBucketFast(words,10) StaticRegexReplace(words,'a','b')
"""
INPUTS = {
    "m": ([4, 4], tf.float32),
    "v": ([4], tf.float32),
    "s": ([2, 4, 4], tf.float32),
    "i": ([1, 8, 8, 4], tf.float32),
    "rgb": ([1, 8, 8, 3], tf.float32),
    "batch": ([4, 4, 4, 2], tf.float32),
    "volume": ([1, 4, 4, 4, 2], tf.float32),
    "rows": ([None, 4], tf.float32),
    "k": ([], tf.int32),
    "n": ([4], tf.int32),
    "pair": ([2], tf.int32),
    "pairs": ([4, 2], tf.int32),
    "b": ([4, 4], tf.bool),
    "c": ([4, 4], tf.complex64),
    "text": ([], tf.string),
    "words": ([4], tf.string),
}
BUILTINS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


def weights(*shape):
    return np.random.RandomState(0).uniform(0.5, 1.5, shape).astype("float32")


def convert(call):
    op, _, arguments = call.partition("(")
    names = sorted({name for name in re.findall(r"\w+", arguments) if name.rstrip("23") in INPUTS})
    specs = [tf.TensorSpec(*INPUTS[name.rstrip("23")], name=name) for name in names]
    # The public wrapper takes keywords only. The function inside it takes positions too.
    scope = {"tf": tf, "w": weights, op: getattr(tf.raw_ops, op).__wrapped__}

    @tf.function(autograph=False)
    def model(*inputs):
        return eval(call, scope, dict(zip(names, inputs)))

    converter = tf.lite.TFLiteConverter.from_concrete_functions([model.get_concrete_function(*specs)], model)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
    return converter.convert()


def operators(flatbuffer):
    model = schema.ModelT.InitFromPackedBuf(flatbuffer, 0)
    found = set()
    for graph in model.subgraphs:
        for operator in graph.operators or []:
            code = model.operatorCodes[operator.opcodeIndex]
            builtin = BUILTINS[max(code.builtinCode, code.deprecatedBuiltinCode)]
            found.add(code.customCode.decode() if builtin == "CUSTOM" else builtin)
    return sorted(found)


def conversions(calls):
    found = {}
    for call in calls.split():
        try:
            found[call.partition("(")[0]] = operators(convert(call))
        except Exception as error:
            print("Left out:", call, repr(error)[:300], file=sys.stderr)
    return found


if __name__ == "__main__":
    truth = conversions(CALLS)
    with open(sys.argv[1], "w") as output:
        json.dump(truth, output)
