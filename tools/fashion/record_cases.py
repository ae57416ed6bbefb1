"""Writes the bundled model's test images, and LiteRT's reference outputs for them.

Needs ai-edge-litert 2.3.0 and pillow. Prints the accuracy on the whole test set.
"""

import argparse
import json
import zlib
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from dataset import DEFAULT_DIRECTORY, LABELS, MODEL_DIRECTORY, Bytes, load
from numpy.typing import NDArray
from PIL import Image

IMAGES_PER_CLASS = 3


def reference_interpreter() -> Interpreter:
    interpreter = Interpreter(
        str(MODEL_DIRECTORY / "model.tflite"),
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    interpreter.allocate_tensors()
    return interpreter


def classify(interpreter: Interpreter, image: Bytes) -> NDArray[np.float32]:
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], image[np.newaxis])
    interpreter.invoke()
    return np.asarray(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))


def last_trace(interpreter: Interpreter) -> list[tuple[str, int, int]]:
    """Each operator's name, output tensor and that tensor's CRC-32."""
    steps = [(op["op_name"], int(op["outputs"][0])) for op in interpreter._get_ops_details()]
    return [(name, t, zlib.crc32(interpreter.get_tensor(t).tobytes())) for name, t in steps]


def record_cases(images: Bytes, classes: Bytes) -> None:
    """Takes each class's first images, whether or not the model gets them right."""
    traces = {}
    (MODEL_DIRECTORY / "pictures").mkdir(exist_ok=True)
    for index in range(IMAGES_PER_CLASS):
        for number, label in enumerate(LABELS):
            image = images[classes == number][index]
            case = f"{label.lower().replace(' ', '-')}-{index + 1}"
            interpreter = reference_interpreter()
            np.save(MODEL_DIRECTORY / f"{case}.in0.npy", image[np.newaxis])
            np.save(MODEL_DIRECTORY / f"{case}.out0.npy", classify(interpreter, image))
            Image.fromarray(image[..., 0]).save(MODEL_DIRECTORY / "pictures" / f"{case}.png")
            traces[case] = last_trace(interpreter)
    (MODEL_DIRECTORY / "trace.json").write_text(json.dumps(traces, separators=(",", ":")) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", type=Path, default=DEFAULT_DIRECTORY)
    images, classes = load(parser.parse_args().dataset, "t10k")
    record_cases(images, classes)

    interpreter = reference_interpreter()
    answers = np.array([classify(interpreter, image).argmax() for image in images])
    print(f"accuracy on {len(images)} test images: {(answers == classes).mean():.2%}")


if __name__ == "__main__":
    main()
