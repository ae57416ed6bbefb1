"""Trains the bundled classifier and writes models/fashion/model.tflite. Needs TensorFlow 2.18."""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from dataset import DEFAULT_DIRECTORY, LABELS, MODEL_DIRECTORY, SIDE, Bytes, load
from keras import layers
from numpy.typing import NDArray

BATCH = 96
CALIBRATION_IMAGES = 500


def normalized(x: keras.KerasTensor, layer: layers.Layer) -> keras.KerasTensor:
    return layers.BatchNormalization(momentum=0.9)(layer(x))


def conv(x: keras.KerasTensor, channels: int, size: int, stride: int = 1) -> keras.KerasTensor:
    return normalized(x, layers.Conv2D(channels, size, stride, "same", use_bias=False))


def separable_residual(x: keras.KerasTensor) -> keras.KerasTensor:
    y = layers.ReLU(6)(normalized(x, layers.DepthwiseConv2D(3, padding="same", use_bias=False)))
    return layers.ReLU()(layers.Add()([x, conv(y, x.shape[-1], 1)]))


def build_network() -> keras.Model:
    image = keras.Input((SIDE, SIDE, 1), name="picture")
    x = layers.ReLU()(conv(image, 16, 5, stride=2))
    x = layers.ReLU()(conv(x, 32, 3))
    x = separable_residual(layers.AveragePooling2D(2)(x))
    x = separable_residual(layers.ReLU()(conv(x, 64, 3, stride=2)))
    x = layers.ReLU()(conv(x, 128, 1))
    x = layers.GlobalAveragePooling2D()(x)
    return keras.Model(image, layers.Softmax()(layers.Dense(len(LABELS))(x)))


def unit_range(images: Bytes) -> NDArray[np.float32]:
    return images.astype(np.float32) / np.float32(255)


def train(network: keras.Model, images: Bytes, classes: Bytes, epochs: int) -> None:
    steps = epochs * math.ceil(len(images) / BATCH)
    warmup = steps // 10
    rate = keras.optimizers.schedules.CosineDecay(
        1e-4, steps - warmup, warmup_target=8e-3, warmup_steps=warmup
    )
    # Smoothing keeps the outputs from saturating, where they would hide a wrong bit.
    loss = keras.losses.CategoricalCrossentropy(label_smoothing=0.05)
    network.compile(keras.optimizers.AdamW(rate, weight_decay=0.02), loss, metrics=["accuracy"])
    targets = keras.utils.to_categorical(classes, len(LABELS))
    network.fit(unit_range(images), targets, BATCH, epochs, verbose=2)


def convert(network: keras.Model, images: Bytes) -> bytes:
    """Quantizes to int8 inside, with raw pixels in and float32 probabilities out."""

    def calibration() -> Iterator[list[NDArray[np.float32]]]:
        for image in unit_range(images[:CALIBRATION_IMAGES]):
            yield [image[np.newaxis]]

    image = keras.Input((SIDE, SIDE, 1), batch_size=1, name="picture")
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(image, network(image)))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = calibration
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = tf.uint8
    return with_plain_names(converter.convert())


def with_plain_names(converted: bytes) -> bytes:
    """Replaces the converter's names for the input and the output, which users have to type."""
    from tensorflow.lite.tools import flatbuffer_utils

    model = flatbuffer_utils.read_model_from_bytearray(bytearray(converted))
    graph, signature = model.subgraphs[0], model.signatureDefs[0]
    graph.tensors[graph.inputs[0]].name = signature.inputs[0].name = b"picture"
    graph.tensors[graph.outputs[0]].name = signature.outputs[0].name = b"probabilities"
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", type=Path, default=DEFAULT_DIRECTORY)
    parser.add_argument("--epochs", type=int, default=5)
    arguments = parser.parse_args()

    keras.utils.set_random_seed(1)
    images, classes = load(arguments.dataset, "train")
    network = build_network()
    train(network, images, classes, arguments.epochs)
    (MODEL_DIRECTORY / "model.tflite").write_bytes(convert(network, images))
    (MODEL_DIRECTORY / "labels.txt").write_text("\n".join(LABELS) + "\n")


if __name__ == "__main__":
    main()
