"""The kernels that eager calls really make, by dtype, with oneDNN on and off: `python kernels_run.py OUT.json`.

They are read from TensorFlow's log. A dtype is left out if the call raises or kills the process.
"""

import re

from kernel_log import logs, main, mark

DTYPES = ["float32", "float64", "float16", "bfloat16"]
# The inputs, all of the dtype: vector, matrix, batch of matrices, sequence, image, pooled image, volume, and filters.
SHAPES = {
    "v": [4],
    "m": [4, 4],
    "b": [2, 4, 4],
    "s": [2, 8, 4],
    "i": [2, 8, 8, 4],
    "p": [2, 4, 4, 4],
    "u": [2, 4, 4, 4, 4],
    "rgb": [8, 8, 3],
    "wave": [64],
    "k1": [3, 4, 4],
    "k": [3, 3, 4, 4],
    "k3": [3, 3, 3, 4, 4],
    "depth": [3, 3, 4, 1],
    "point": [1, 1, 4, 4],
}
# Besides those, `f` is a float32 vector and `n` is an int32 vector.
CALLS = """
    matmul(m,m) einsum('bij,bjk->bik',b,b) tensordot(b,m,1) transpose(m) linalg.matvec(m,v) linalg.matrix_transpose(b)
    linalg.adjoint(m) linalg.matmul(b,b) nn.conv1d(s,k1,1,'SAME') nn.conv2d(i,k,1,'SAME')
    nn.conv3d(u,k3,[1,1,1,1,1],'SAME') nn.convolution(i,k) nn.atrous_conv2d(i,k,2,'SAME')
    nn.conv1d_transpose(b,k1,[2,8,4],2) nn.conv2d_transpose(p,k,[2,8,8,4],2) nn.conv3d_transpose(u,k3,[2,8,8,8,4],2)
    nn.depthwise_conv2d(i,depth,[1,1,1,1],'SAME') nn.separable_conv2d(i,depth,point,[1,1,1,1],'SAME')
    nn.max_pool(i,2,2,'VALID') nn.max_pool1d(s,2,2,'VALID') nn.max_pool2d(i,2,2,'VALID') nn.max_pool3d(u,2,2,'VALID')
    nn.avg_pool(i,2,2,'VALID') nn.avg_pool1d(s,2,2,'VALID') nn.avg_pool2d(i,2,2,'VALID') nn.avg_pool3d(u,2,2,'VALID')
    nn.pool(i,[2,2],'MAX') nn.max_pool_with_argmax(i,2,2,'VALID') nn.batch_normalization(i,v,v,v,v,0.001)
    compat.v1.nn.fused_batch_norm(i,f,f) nn.local_response_normalization(i) nn.moments(i,[0,1,2]) math.l2_normalize(m,1)
    norm(m) nn.softmax(m) nn.log_softmax(m) nn.softmax_cross_entropy_with_logits(m,m)
    nn.sparse_softmax_cross_entropy_with_logits(n,m) nn.sigmoid_cross_entropy_with_logits(m,m) nn.relu(m) nn.relu6(m)
    nn.leaky_relu(m) nn.elu(m) nn.selu(m) nn.gelu(m) nn.silu(m) nn.softsign(m) math.softplus(m) tanh(m) sigmoid(m)
    nn.bias_add(i,v) nn.dropout(m,0.5) nn.l2_loss(m) nn.embedding_lookup(m,n) nn.depth_to_space(i,2)
    raw_ops.Conv2DBackpropInput(input_sizes=[2,8,8,4],filter=k,out_backprop=i,strides=[1,1,1,1],padding='SAME')
    raw_ops.Conv2DBackpropFilter(input=i,filter_sizes=[3,3,4,4],out_backprop=i,strides=[1,1,1,1],padding='SAME')
    raw_ops.Conv3DBackpropFilterV2(input=u,filter_sizes=[3,3,3,4,4],out_backprop=u,strides=[1,1,1,1,1],padding='SAME')
    nn.depthwise_conv2d_backprop_input([2,8,8,4],depth,i,[1,1,1,1],'SAME')
    nn.depthwise_conv2d_backprop_filter(i,[3,3,4,1],i,[1,1,1,1],'SAME')
    raw_ops.MaxPoolGrad(orig_input=i,orig_output=p,grad=p,ksize=[1,2,2,1],strides=[1,2,2,1],padding='VALID')
    raw_ops.AvgPoolGrad(orig_input_shape=[2,8,8,4],grad=p,ksize=[1,2,2,1],strides=[1,2,2,1],padding='VALID')
    raw_ops.AvgPool3DGrad(orig_input_shape=[2,8,8,8,4],grad=u,ksize=[1,2,2,2,1],strides=[1,2,2,2,1],padding='VALID')
    raw_ops.FusedBatchNormGradV3(y_backprop=i,x=i,scale=f,reserve_space_1=f,reserve_space_2=f,reserve_space_3=f)
    raw_ops.ReluGrad(gradients=m,features=m) raw_ops.TanhGrad(y=m,dy=m) raw_ops.BiasAddGrad(out_backprop=i)
    add(m,m) subtract(m,m) multiply(m,m) divide(m,m) maximum(m,m) pow(m,m) add_n([m,m,m]) square(m) sqrt(m) exp(m)
    abs(m) sin(m) round(m) equal(m,m) math.log(m) math.rsqrt(m) math.erf(m) math.squared_difference(m,m)
    math.divide_no_nan(m,m) clip_by_value(m,0.2,0.8) cast(m,tf.int32) reduce_sum(m) reduce_mean(m,1) reduce_max(m,1)
    reduce_logsumexp(m,1) math.reduce_std(m) argmax(m,1) cumsum(v) sort(v) math.top_k(m,2) unique(v)
    math.unsorted_segment_sum(m,n,4) reshape(m,[2,8]) concat([m,m],0) stack([m,m]) split(m,2) slice(m,[1,1],[2,2])
    gather(m,n) gather_nd(m,[[0,1]]) tile(m,[1,2]) pad(m,[[1,1],[1,1]]) expand_dims(m,0) reverse(m,[0]) identity(m)
    zeros_like(m) broadcast_to(v,[3,4]) boolean_mask(v,[True,False,True,True]) where([True,False,True,True],v,v)
    nn.conv_transpose(p,k,[2,8,8,4],2) nn.crelu(m) nn.space_to_depth(i,2) minimum(m,m) squeeze(point)
    linalg.inv(m) linalg.det(m) linalg.cholesky(m) linalg.solve(m,m) linalg.svd(m) linalg.qr(m) linalg.eigh(m)
    linalg.pinv(m) linalg.lstsq(m,m) linalg.trace(m) linalg.diag(v) linalg.band_part(m,-1,0)
    image.resize(rgb,[4,4]) image.flip_left_right(rgb) image.rot90(rgb) image.transpose(rgb) image.rgb_to_grayscale(rgb)
    image.rgb_to_hsv(rgb) image.rgb_to_yuv(rgb) image.adjust_contrast(rgb,2.) image.per_image_standardization(rgb)
    image.sobel_edges(i) image.ssim(i,i,1.,filter_size=3) image.central_crop(rgb,0.5)
    image.extract_patches(i,[1,2,2,1],[1,2,2,1],[1,1,1,1],'VALID')
    signal.rfft(wave) signal.stft(wave,16,8) signal.frame(wave,16,8) signal.dct(wave) signal.overlap_and_add(m,2)
"""
CASES = [("tf." + call, dtype) for call in CALLS.split() for dtype in DTYPES]


def run_cases(start):
    import numpy as np
    import tensorflow as tf
    from tensorflow.python.eager import context

    generator = np.random.RandomState(0)
    arrays = {name: generator.uniform(0.1, 0.9, shape) for name, shape in SHAPES.items()}
    arrays["m"] = arrays["m"] @ arrays["m"].T + np.eye(4)
    for call, dtype in CASES[start:]:
        numpy_dtype = tf.as_dtype(dtype).as_numpy_dtype
        names = {name: tf.constant(array.astype(numpy_dtype)) for name, array in arrays.items()}
        names.update(tf=tf, f=tf.ones([4]), n=tf.constant([0, 2, 1, 3]))
        context.context()._clear_caches()
        context.context().clear_kernel_cache()
        mark("begin")
        try:
            eval(call, names)
        except Exception:
            mark("raised")
        else:
            mark("ran")


def kernels(setting):
    found = {}
    for number, log in enumerate(logs(__file__, CASES, setting)):
        call, dtype = CASES[number]
        during, ran, _ = log.partition("\n@@ ran\n")
        if ran:
            ops = re.findall(r"Instantiating kernel for node: \{\{node .*?\}\} = (\w+)\[", during)
            found.setdefault(call.partition("(")[0], {})[dtype] = sorted(set(ops))
        elif "\n@@ raised\n" not in log:
            print(f"oneDNN={setting}: {call} killed the process in {dtype}")
    return found


if __name__ == "__main__":
    main(run_cases, kernels)
