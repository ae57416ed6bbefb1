// CRC-32s of what the models of tests/models.json give for a sawtooth, under the default reference.
// The C and JavaScript tests both read this file.
//
//   OUTPUTS(name, model, signature, length, digest)  Of the outputs, end to end. `length` is the
//                                                    size of an open last dimension, or 0.
//   TRACE(model, digest)                             Of every operator's outputs, as an 8-bit
//                                                    model's last ones often saturate.

// LiteRT 2.3.0's, from tools/litert/public_digests.py.
OUTPUTS(coco_ssd_uint8, "coco_ssd_uint8", "", 0, 0x7342DEFA)
OUTPUTS(deeplabv3_f32, "deeplabv3_f32", "", 0, 0x00D21BAC)
OUTPUTS(embedder_hybrid, "embedder_hybrid", "", 0, 0x013E8DDE)
OUTPUTS(face_detection_f16, "face_detection_f16", "", 0, 0x79110756)
OUTPUTS(face_detection_sparse, "face_detection_sparse", "", 0, 0x6F782DDC)
OUTPUTS(hand_landmark_f16, "hand_landmark_f16", "", 0, 0x64DCBAEA)
OUTPUTS(kws_hybrid, "kws_hybrid", "", 0, 0x46E153D9)
OUTPUTS(lstm_int8, "lstm_int8", "", 0, 0x13F31A7B)
OUTPUTS(lyra_decoder, "lyra_quantizer", "decode", 0, 0x8AA44D53)
OUTPUTS(lyra_encoder, "lyra_quantizer", "encode", 0, 0x33CF1FE5)
OUTPUTS(resnet8_f32, "resnet8_f32", "", 0, 0x93F78A53)
TRACE(blazeface, 0xC3F1D0DF)
TRACE(dtln, 0xDA01188E)
TRACE(hello_world, 0xDC78FA34)
TRACE(micro_speech, 0xDF6335FC)
TRACE(mlperf_ad, 0x382760FC)
TRACE(mlperf_kws, 0x901BFAFF)
TRACE(mlperf_resnet8, 0x47174BF6)
TRACE(mlperf_vww, 0x6AB15FEC)
TRACE(mobilenet_v1_025_128_uint8, 0x9B97A47F)
TRACE(mobilenet_v2_int8, 0x10BC991E)
TRACE(mobilenet_v2_torch, 0xF8E975A8)
TRACE(movenet_lightning, 0x39E74DBF)
TRACE(okay_nabu, 0x8E0C4CFA)
TRACE(selfie_segmenter, 0xBEB493E5)
TRACE(ssd_slim, 0xA36C2089)

// LiteRT's bytes for these depend on its libm, so the digests are isobit's own. Each operator has
// passed tools/litert/compare_operators.py on these inputs.
OUTPUTS(dtln_hybrid, "dtln_hybrid", "", 0, 0x29A85174)
OUTPUTS(lstm_f32, "lstm_f32", "", 0, 0x1E2F380B)
OUTPUTS(melspectrogram_f32, "melspectrogram_f32", "", 16000, 0x2BE2DDD1)
OUTPUTS(selfie_segmentation_f16, "selfie_segmentation_f16", "", 0, 0xEB7941AB)
