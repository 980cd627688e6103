"""Errors of C++ CPU kernels and where each was raised, with oneDNN on and off: `python kernel_errors.py OUT.json`.

The place is that of TensorFlow's first "OP_REQUIRES failed" log line with the error's message, or null if none has it.
A call is left out if it raises no OpError or kills the process.
"""

import json
import re
import traceback

from kernel_log import logs, main, mark, place

# `t(2,3)` is a float32 tensor of that shape and `d(2,3)` a float64 one.
# `graph(f,x)` calls `f` as a tf.function that knows only the ranks of its arguments, so that tracing finds no fault.
CALLS = """
    tf.matmul(t(2,3),t(4,5))
    tf.matmul(d(2,3),d(4,5))
    tf.raw_ops.MatMul(a=t(3),b=t(3,2))
    tf.raw_ops.MatMul(a=t(2,3),b=t(3))
    tf.matmul(t(2,3,4),t(2,5,6))
    tf.matmul(d(2,3,4),d(2,5,6))
    tf.matmul(t(2,3,4),t(3,4,5))
    tf.raw_ops.BatchMatMulV2(x=t(4),y=t(2,4,5))
    tf.einsum('ij,jk->ik',t(2,3),t(4,5))
    tf.einsum('ij,jk->ik',d(2,3),d(4,5))
    tf.einsum('bij,bjk->bik',t(2,3),t(2,3,4))
    tf.einsum('...ij,...jk->...ik',t(2,3,4),t(3,4,5))
    tf.nn.conv2d(t(1,8,8,3),t(3,3,2,4),1,'SAME')
    tf.nn.conv2d(d(1,8,8,3),d(3,3,2,4),1,'SAME')
    tf.nn.conv2d(t(1,2,2,3),t(5,5,3,4),1,'VALID')
    tf.nn.conv2d(t(8,8,3),t(3,3,3,4),1,'SAME')
    tf.nn.conv2d(t(1,8,8,3),t(3,3,3),1,'SAME')
    tf.nn.conv2d(t(2,8,8,3),t(3,3,3,4),[2,1,1,1],'SAME')
    tf.nn.conv2d(t(1,3,8,8),t(3,3,3,4),1,'SAME','NCHW')
    tf.nn.conv3d(t(1,4,4,4,3),t(2,2,2,2,4),[1,1,1,1,1],'SAME')
    tf.nn.conv3d(t(1,4,4,3),t(2,2,2,3,4),[1,1,1,1,1],'SAME')
    tf.nn.conv2d_transpose(t(1,4,4,4),t(3,3,2,4),[1,16,16,2],2)
    tf.nn.conv2d_transpose(t(1,4,4,4),t(3,3,2,4),[1,8,8],2)
    tf.nn.conv3d_transpose(t(1,2,2,2,4),t(2,2,2,3,4),[1,9,9,9,3],2)
    tf.compat.v1.nn.conv2d_backprop_filter(t(1,8,8,3),[3,3,3,4],t(2,8,8,4),[1,1,1,1],'SAME')
    tf.compat.v1.nn.conv2d_backprop_filter(t(1,8,8,3),[[3,3,3,4]],t(1,8,8,4),[1,1,1,1],'SAME')
    tf.compat.v1.nn.conv3d_backprop_filter(t(1,4,4,4,3),[2,2,2,3,4],t(1,4,4,4),[1,1,1,1,1],'SAME')
    tf.nn.depthwise_conv2d(t(1,8,8,3),t(3,3,2,1),[1,1,1,1],'SAME')
    tf.nn.depthwise_conv2d(d(1,8,8,3),d(3,3,2,1),[1,1,1,1],'SAME')
    tf.nn.depthwise_conv2d_backprop_input([1,8,8,3],t(3,3,3,1),t(8,8,3),[1,1,1,1],'SAME')
    tf.nn.max_pool2d(t(8,8,3),2,2,'VALID')
    tf.nn.max_pool2d(t(1,2,2,3),5,1,'VALID')
    tf.nn.max_pool3d(t(1,4,4,3),2,2,'VALID')
    tf.nn.avg_pool2d(t(8,8,3),2,2,'VALID')
    tf.nn.avg_pool2d(t(1,2,2,3),5,1,'VALID')
    tf.nn.avg_pool2d(t(2,8,8,3),[2,2,2,1],1,'VALID')
    tf.nn.avg_pool3d(t(1,2,2,2,3),5,1,'VALID')
    tf.raw_ops.AvgPoolGrad(orig_input_shape=[8,8,3],grad=t(1,4,4,3),ksize=[1,2,2,1],strides=[1,2,2,1],padding='VALID')
    tf.raw_ops.Softmax(logits=t())
    tf.transpose(t(2,3),[0,2,1])
    tf.transpose(t(2,3),[0,0])
    tf.transpose(d(2,3),[0,2])
    tf.compat.v1.nn.fused_batch_norm(t(2,4,3),t(3),t(3))
    tf.compat.v1.nn.fused_batch_norm(t(2,4,4,3),t(5),t(3))
    tf.compat.v1.nn.fused_batch_norm(t(2,4,4,3),t(3),t(3,1))
    tf.compat.v1.nn.fused_batch_norm(t(2,4,4,3),t(3),t(3),t(2),t(3),is_training=False)
    tf.nn.bias_add(t(2,3),t(4))
    tf.add(t(2,3),t(4))
    tf.reshape(t(2,3),[4,2])
    tf.concat([t(2,3),t(2,4)],0)
    tf.gather(t(3,2),[5])
    tf.slice(t(2,3),[0,2],[1,4])
    tf.reduce_sum(t(2,3),2)
    tf.linalg.inv(d(2,3))
    tf.math.top_k(t(3),5)
    tf.nn.sparse_softmax_cross_entropy_with_logits([0,7],t(2,3))
    graph(lambda a, b: tf.matmul(a,b),t(2,3),t(4,5))
    graph(lambda x, w, b: tf.nn.relu(tf.nn.bias_add(x@w,b)),t(2,3),t(4,5),t(5))
    graph(lambda x, w, b: tf.nn.relu(tf.nn.bias_add(x@w,b)),t(2,3),t(3,5),t(4))
    graph(lambda x, w, b: tf.nn.relu(tf.nn.bias_add(x@w,b)),d(2,3),d(4,5),d(5))
    graph(lambda x, k, b: tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x,k,1,'SAME'),b)),t(1,8,8,3),t(3,3,2,4),t(4))
    graph(lambda x, k, b: tf.nn.bias_add(tf.nn.conv2d(x,k,1,'VALID'),b),t(1,2,2,3),t(5,5,3,4),t(4))
    graph(lambda q, k: tf.nn.softmax(tf.matmul(q,k)*0.5),t(2,2,3,4),t(2,2,5,3))
    graph(lambda x: tf.nn.max_pool2d(x,5,1,'VALID'),t(1,2,2,3))
"""
CASES = [line.strip() for line in CALLS.strip().splitlines()]


def run_cases(start):
    import tensorflow as tf

    def graph(function, *arguments):
        def step(*tensors):
            return function(*tensors)

        signature = [tf.TensorSpec([None] * argument.shape.rank, argument.dtype) for argument in arguments]
        return tf.function(step, input_signature=signature, autograph=False)(*arguments)

    names = {"tf": tf, "graph": graph, "t": lambda *shape: tf.ones(shape), "d": lambda *shape: tf.ones(shape, "double")}
    for call in CASES[start:]:
        mark("begin")
        try:
            eval(call, names)
        except tf.errors.OpError:
            mark("raised " + json.dumps(traceback.format_exc()))
        except Exception as error:
            mark("skipped " + type(error).__name__)
        else:
            mark("skipped no error")


def errors(setting):
    found = []
    for number, log in enumerate(logs(__file__, CASES, setting)):
        raised = re.search(r"^@@ raised (.*)", log, re.MULTILINE)
        if raised:
            paste = json.loads(raised[1])
            found.append({"call": CASES[number], "paste": paste, **place(log, paste)})
        else:
            skipped = re.search(r"^@@ skipped (.*)", log, re.MULTILINE)
            print(f"oneDNN={setting}: {CASES[number]}: {skipped[1] if skipped else 'killed the process'}")
    return found


if __name__ == "__main__":
    main(run_cases, errors)
