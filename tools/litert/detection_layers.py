"""Random detection post-processing layers."""

import numpy as np
from builder import Quantization
from flatbuffers import flexbuffers
from layer_sampler import EXTENDED_GENERATORS, LayerSampler, generates


@generates("TFLite_Detection_PostProcess", EXTENDED_GENERATORS)
def detect(sampler: LayerSampler, name: str) -> list[int]:
    boxes, classes = sampler.randint(1, 60), sampler.choice([1, 2, 3, 9])
    box_type, score_type = (sampler.choice(["uint8", "float32"]) for _ in range(2))
    options: dict[str, float] = {
        "max_detections": sampler.choice([1, 3, 10, 40]),
        # Among several classes of one box, ties are left to the C++ library.
        "max_classes_per_detection": sampler.choice([1, 1, 2, 4]) if score_type == "float32" else 1,
        "num_classes": classes,
        "nms_score_threshold": sampler.choice([-np.inf, 1e-8, 0.0, 0.5, 3.0]),
        "nms_iou_threshold": sampler.choice([0.1, 0.3, 0.6, 1.0]),
    }
    options |= {
        f"{axis}_scale": sampler.choice([10, 5.0, sampler.uniform(3, 20)]) for axis in "yxhw"
    }
    if sampler.random() < 0.7:
        options["use_regular_nms"] = sampler.random() < 0.7
    if sampler.flip_coin():
        options["detections_per_class"] = sampler.choice([1, 2, 300])
    anchors = sampler.array("uint8", [boxes, 4])
    quant_params: Quantization = (1 / 255, 0)
    if box_type == "float32":
        anchors, quant_params = anchors / np.float32(255), None
    inputs = [
        sampler.input(
            box_type, [1, boxes, sampler.choice([4, 4, 6])], sampler.quantization(box_type)
        ),
        sampler.input(
            score_type, [1, boxes, classes + sampler.flip_coin()], sampler.quantization(score_type)
        ),
        sampler.graph.constant(anchors, quant_params),
    ]
    outputs = [sampler.graph.tensor("float32") for _ in range(4)]
    sampler.graph.operator(name, inputs, outputs)
    sampler.graph.subgraph.operators[-1].customOptions = list(flexbuffers.Dumps(options))
    return outputs
