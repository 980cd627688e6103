"""The ops that layers really run, eagerly, with the arguments of real models: `python keras_layers.py OUT.json`.

Each layer is called twice. The first call builds it, and only the second counts.
"""

import json
import sys

import tensorflow as tf
from tensorflow.python.framework import op_callbacks

# Each layer with its constructor's arguments and then its call's.
CALLS = """
    Dense(64,activation='relu')(sequence) EinsumDense('abc,cd->abd',(None,64),activation='gelu',bias_axes='d')(sequence)
    Embedding(1000,64,mask_zero=True)(tokens) Activation('swish')(features) Masking(0.)(sequence) Identity()(features)
    Conv1D(64,3,padding='causal',dilation_rate=2,activation='relu')(sequence)
    Conv2D(32,3,strides=2,padding='same',activation='relu')(maps) Conv3D(8,3,padding='same',activation='relu')(volume)
    Conv1DTranspose(16,4,strides=2,padding='same',activation='relu')(sequence)
    Conv2DTranspose(16,4,strides=2,padding='same',use_bias=False)(maps)
    Conv3DTranspose(4,2,strides=2,padding='same')(volume) DepthwiseConv1D(5,padding='same',depth_multiplier=2)(sequence)
    DepthwiseConv2D(3,strides=2,padding='same',use_bias=False)(maps)
    SeparableConv1D(32,5,padding='same',activation='relu')(sequence)
    SeparableConv2D(32,3,padding='same',use_bias=False)(maps)
    MaxPooling1D(2)(sequence) MaxPooling2D(3,strides=2,padding='same')(maps) MaxPooling3D((1,2,2))(volume)
    AveragePooling1D(3,strides=2,padding='same')(sequence) AveragePooling2D(2,strides=2)(maps)
    AveragePooling3D(2)(volume) GlobalMaxPooling1D()(sequence) GlobalMaxPooling2D()(maps) GlobalMaxPooling3D()(volume)
    GlobalAveragePooling1D()(sequence,mask=mask) GlobalAveragePooling2D(keepdims=True)(maps)
    GlobalAveragePooling3D()(volume) AdaptiveAveragePooling2D(4)(maps) AdaptiveMaxPooling1D(5)(sequence)
    LSTM(64,return_sequences=True)(sequence) GRU(64,return_sequences=True,return_state=True)(sequence)
    SimpleRNN(32,activation='relu')(sequence) Bidirectional(layers.LSTM(32,return_sequences=True))(sequence)
    RNN(layers.GRUCell(32))(sequence) TimeDistributed(layers.Dense(10,activation='softmax'))(sequence)
    LSTMCell(32)(features,[features,features]) GRUCell(32)(features,[features]) SimpleRNNCell(32)(features,[features])
    StackedRNNCells([layers.GRUCell(32),layers.GRUCell(32)])(features,[[features],[features]])
    ConvLSTM1D(8,3,padding='same')(maps) ConvLSTM2D(8,3,padding='same',return_sequences=True)(volume)
    ConvLSTM3D(4,3,padding='same')(volumes)
    BatchNormalization(momentum=0.9,epsilon=1e-5)(maps) LayerNormalization(epsilon=1e-6)(sequence)
    GroupNormalization(groups=4)(maps) UnitNormalization(axis=-1)(features) RMSNormalization()(sequence)
    SpectralNormalization(layers.Conv2D(16,3,padding='same'))(maps,training=True)
    MultiHeadAttention(num_heads=4,key_dim=8,dropout=0.1)(sequence,sequence,use_causal_mask=True)
    GroupQueryAttention(8,4,2)(sequence,sequence) Attention(use_scale=True)([sequence,sequence])
    AdditiveAttention()([sequence,sequence],mask=[mask,mask])
    Dropout(0.3)(features,training=True) AlphaDropout(0.1)(features,training=True)
    SpatialDropout1D(0.2)(sequence,training=True) SpatialDropout2D(0.2)(maps,training=True)
    SpatialDropout3D(0.2)(volume,training=True) GaussianDropout(0.2)(features,training=True)
    GaussianNoise(0.1)(features,training=True) ActivityRegularization(l1=1e-4,l2=1e-3)(features)
    Add()([maps,maps]) Subtract()([features,features]) Multiply()([maps,gates]) Average()([features,features,features])
    Maximum()([maps,maps]) Minimum()([features,features]) Concatenate(axis=-1)([maps,maps])
    Dot(axes=1,normalize=True)([features,features])
    ReLU(max_value=6.)(maps) LeakyReLU(0.2)(maps) PReLU(shared_axes=[1,2])(maps) ELU()(features)
    Softmax(axis=-1)(sequence) Flatten()(maps) Reshape((-1,16))(maps) Permute((2,1))(sequence)
    RepeatVector(10)(features)
    Cropping1D((1,2))(sequence) Cropping2D(((2,2),(4,4)))(maps) Cropping3D(1)(volume) ZeroPadding1D(2)(sequence)
    ZeroPadding2D(((0,1),(0,1)))(maps) ZeroPadding3D(1)(volume) UpSampling1D(2)(sequence)
    UpSampling2D(2,interpolation='bilinear')(maps) UpSampling3D(2)(volume)
    Rescaling(1/127.5,offset=-1)(images) Resizing(48,48)(images) CenterCrop(24,24)(images)
    Normalization(mean=[124.,116.,104.],variance=[3409.,3263.,3292.])(images)
    Discretization([-1.,0.,1.])(features) CategoryEncoding(1000,output_mode='multi_hot')(tokens) Hashing(64)(words)
    HashedCrossing(20)((words,words)) StringLookup(vocabulary=['red','green'],output_mode='one_hot')(words)
    IntegerLookup(vocabulary=[12,36,42])(tokens)
    TextVectorization(output_sequence_length=16,vocabulary=['the','film','was'])(sentences)
    MelSpectrogram(fft_length=512,sequence_stride=256,num_mel_bins=40)(audio)
    STFTSpectrogram(frame_length=256,frame_step=128)(audio[...,None])
    RandomFlip('horizontal')(images,training=True) RandomRotation(0.1)(images,training=True)
    RandomZoom(0.2)(images,training=True) RandomTranslation(0.1,0.1)(images,training=True)
    RandomCrop(24,24)(images,training=True) RandomContrast(0.2)(images,training=True)
    RandomBrightness(0.2)(images,training=True) RandomHue(0.1)(images,training=True)
    RandomSaturation(0.3)(images,training=True) RandomGrayscale(0.2)(images,training=True)
    RandomShear(0.1,0.1)(images,training=True) RandomSharpness(0.3)(images,training=True)
    RandomErasing(0.25)(images,training=True) RandomGaussianBlur(0.5)(images,training=True)
    RandomInvert(0.5)(images,training=True) AutoContrast()(images,training=True)
    Solarization(threshold_factor=0.5)(images,training=True) MixUp(0.2)(images,training=True)
"""


def inputs():
    return {
        "features": tf.random.normal([8, 32]),
        "sequence": tf.random.normal([8, 20, 32]),
        "mask": tf.sequence_mask(tf.range(13, 21), 20),
        "tokens": tf.random.uniform([8, 20], maxval=1000, dtype=tf.int32),
        "images": tf.random.uniform([8, 32, 32, 3], maxval=255),
        "maps": tf.random.normal([8, 16, 16, 16]),
        "gates": tf.random.uniform([8, 1, 1, 16]),
        "volume": tf.random.normal([2, 8, 16, 16, 4]),
        "volumes": tf.random.normal([2, 4, 8, 8, 8, 2]),
        "audio": tf.random.normal([2, 16000]),
        "words": tf.constant(["red", "green", "blue", "red"]),
        "sentences": tf.constant(["The film was great!", "It was not."]),
    }


def ops_of(line, values):
    made, _, called = line.partition(")(")
    layer = eval("layers." + made + ")", {"layers": tf.keras.layers})
    arguments, options = eval("gather(" + called, dict(values, gather=lambda *given, **named: (given, named)))
    ran = set()

    def note(op, *_, **__):
        ran.add(op.decode() if isinstance(op, bytes) else op)

    layer(*arguments, **options)
    op_callbacks.add_op_callback(note)
    layer(*arguments, **options)
    op_callbacks.remove_op_callback(note)
    return sorted(ran)


if __name__ == "__main__":
    tf.keras.utils.set_random_seed(0)
    values = inputs()
    truth = {"tf.keras.layers." + line.partition("(")[0]: ops_of(line, values) for line in CALLS.split()}
    with open(sys.argv[1], "w") as output:
        json.dump(truth, output)
