// The TFLite operators: ROW(schema name, internal name after isb_op_, attributes...).
//
//   OPTIONS(type, ...)  The options table's type, and the parameter that each field sets, in schema
//                       order: BYTE, INTEGER, FLOAT32 or LIST with the parameter's name,
//                       ACTIVATION for `min` and `max`, PADDING, or UNUSED. node.c has a few more.
//   INPUTS(...)         The names of the operator's inputs in the file's order, if that differs.
//   PLAIN               Neither.
//
// A custom operator has CUSTOM(custom_code, internal name, attributes...).
//
//   KEYS(...)           Its options are a FlexBuffer map, with an INTEGER or FLOAT32 under each of these
//                       parameters' names. A missing key keeps the parameter's default.
//   WORDS(...)          Its options are a C struct of these 32-bit fields.
// clang-format off
ROW(ABS, abs, PLAIN)
ROW(ADD, add, OPTIONS(ADD, ACTIVATION))
ROW(ADD_N, add_all, PLAIN)
ROW(ARG_MAX, arg_max, PLAIN)
ROW(ARG_MIN, arg_min, PLAIN)
ROW(ASSIGN_VARIABLE, assign_variable, PLAIN)
ROW(AVERAGE_POOL_2D, average_pool, OPTIONS(POOL_2D, PADDING, INTEGER(stride_x),
    INTEGER(stride_y), INTEGER(filter_x), INTEGER(filter_y), ACTIVATION))
ROW(BATCH_MATMUL, batch_matmul, OPTIONS(BATCH_MAT_MUL, BYTE(transposes_input),
    BYTE(transposes_weights), BYTE(asymmetric_inputs)))
ROW(BATCH_TO_SPACE_ND, batch_to_space, PLAIN)
ROW(BROADCAST_ARGS, broadcast_shapes, PLAIN)
ROW(BROADCAST_TO, broadcast, PLAIN)
ROW(CAST, cast, PLAIN)
ROW(CEIL, ceil, PLAIN)
ROW(COMPLEX_ABS, complex_abs, PLAIN)
ROW(CONCATENATION, concatenate, OPTIONS(CONCATENATION, INTEGER(axis), ACTIVATION))
ROW(CONV_2D, conv, OPTIONS(CONV_2D, PADDING, INTEGER(stride_x), INTEGER(stride_y),
    ACTIVATION, INTEGER_OR_ONE(dilation_x), INTEGER_OR_ONE(dilation_y)))
ROW(COS, cos, PLAIN)
ROW(CUMSUM, cumsum, OPTIONS(CUMSUM, BYTE(exclusive), BYTE(reverse)))
ROW(DENSIFY, identity, PLAIN)
ROW(DEPTHWISE_CONV_2D, depthwise_conv, OPTIONS(DEPTHWISE_CONV_2D, PADDING,
    INTEGER(stride_x), INTEGER(stride_y), INTEGER(depth_multiplier), ACTIVATION,
    INTEGER_OR_ONE(dilation_x), INTEGER_OR_ONE(dilation_y)))
ROW(DEPTH_TO_SPACE, depth_to_space, OPTIONS(DEPTH_TO_SPACE, INTEGER(block)))
ROW(DEQUANTIZE, dequantize, PLAIN)
ROW(DIV, div, OPTIONS(DIV, ACTIVATION))
ROW(ELU, elu, PLAIN)
ROW(EMBEDDING_LOOKUP, embed, INPUTS("indices", "table"))
ROW(EQUAL, equal, PLAIN)
ROW(EXP, exp, PLAIN)
ROW(EXPAND_DIMS, expand_dims, PLAIN)
ROW(FILL, broadcast, INPUTS("shape", "input"))
ROW(FLOOR, floor, PLAIN)
ROW(FLOOR_DIV, floor_div, PLAIN)
ROW(FLOOR_MOD, floor_mod, PLAIN)
ROW(FULLY_CONNECTED, fully_connected, OPTIONS(FULLY_CONNECTED, ACTIVATION,
    MUST_BE_ZERO("shuffled weights are not supported"), BYTE(keep_dims), BYTE(asymmetric_inputs)))
ROW(GATHER, gather, OPTIONS(GATHER, INTEGER(axis), INTEGER(batch_dims)))
ROW(GATHER_ND, gather_nd, PLAIN)
ROW(GELU, gelu, OPTIONS(GELU, BYTE(approximate)))
ROW(GREATER, greater, PLAIN)
ROW(GREATER_EQUAL, greater_equal, PLAIN)
ROW(HARD_SWISH, hard_swish, PLAIN)
ROW(IMAG, complex_imaginary, PLAIN)
ROW(L2_NORMALIZATION, l2_normalize, OPTIONS(L2NORM,
    MUST_BE_ZERO("a fused activation is not supported")))
ROW(LEAKY_RELU, leaky_relu, OPTIONS(LEAKY_RELU, FLOAT32(slope)))
ROW(LESS, less, PLAIN)
ROW(LESS_EQUAL, less_equal, PLAIN)
ROW(LOG, log, PLAIN)
ROW(LOGICAL_AND, and, PLAIN)
ROW(LOGICAL_NOT, not, PLAIN)
ROW(LOGICAL_OR, or, PLAIN)
ROW(LOGISTIC, logistic, PLAIN)
ROW(LOG_SOFTMAX, log_softmax, PLAIN)
ROW(MAXIMUM, maximum, PLAIN)
ROW(MAX_POOL_2D, max_pool, OPTIONS(POOL_2D, PADDING, INTEGER(stride_x),
    INTEGER(stride_y), INTEGER(filter_x), INTEGER(filter_y), ACTIVATION))
ROW(MEAN, mean, OPTIONS(REDUCER, BYTE(keep_dims)))
ROW(MINIMUM, minimum, PLAIN)
ROW(MIRROR_PAD, mirror_pad, OPTIONS(MIRROR_PAD, BYTE(repeats_edge)))
ROW(MUL, mul, OPTIONS(MUL, ACTIVATION))
ROW(NEG, neg, PLAIN)
ROW(NOT_EQUAL, not_equal, PLAIN)
ROW(ONE_HOT, one_hot, OPTIONS(ONE_HOT, INTEGER(axis)), INPUTS("indices", "depth", "on", "off"))
ROW(PACK, stack, OPTIONS(PACK, UNUSED, INTEGER(axis)))
ROW(PAD, pad, PLAIN)
ROW(PADV2, pad, PLAIN)
ROW(POW, power, PLAIN)
ROW(PRELU, prelu, PLAIN)
ROW(QUANTIZE, quantize, PLAIN)
ROW(RANGE, range, PLAIN)
ROW(RANK, rank, PLAIN)
ROW(READ_VARIABLE, read_variable, PLAIN)
ROW(REAL, complex_real, PLAIN)
ROW(REDUCE_ALL, all, OPTIONS(REDUCER, BYTE(keep_dims)))
ROW(REDUCE_ANY, any, OPTIONS(REDUCER, BYTE(keep_dims)))
ROW(REDUCE_MAX, reduce_max, OPTIONS(REDUCER, BYTE(keep_dims)))
ROW(REDUCE_MIN, reduce_min, OPTIONS(REDUCER, BYTE(keep_dims)))
ROW(REDUCE_PROD, reduce_product, OPTIONS(REDUCER, BYTE(keep_dims)))
ROW(RELU, clamp, PLAIN)
ROW(RELU6, clamp, PLAIN)
ROW(RELU_0_TO_1, clamp, PLAIN)
ROW(RELU_N1_TO_1, clamp, PLAIN)
ROW(RESHAPE, reshape, OPTIONS(RESHAPE, LIST(list)))
ROW(RESIZE_BILINEAR, resize_bilinear, OPTIONS(RESIZE_BILINEAR, UNUSED, UNUSED, BYTE(align_corners),
    BYTE(half_pixel_centers)))
ROW(RESIZE_NEAREST_NEIGHBOR, resize_nearest, OPTIONS(RESIZE_NEAREST_NEIGHBOR, BYTE(align_corners),
    BYTE(half_pixel_centers)))
ROW(REVERSE_V2, reverse, PLAIN)
ROW(RFFT2D, rfft2d, PLAIN)
ROW(ROUND, round, PLAIN)
ROW(RSQRT, rsqrt, PLAIN)
ROW(SELECT, select_rows, INPUTS("condition", "if_true", "if_false"))
ROW(SELECT_V2, select, INPUTS("condition", "if_true", "if_false"))
ROW(SHAPE, shape, PLAIN)
ROW(SIGN, sign, PLAIN)
ROW(SIN, sin, PLAIN)
ROW(SLICE, slice, PLAIN)
ROW(SOFTMAX, softmax, OPTIONS(SOFTMAX, FLOAT32(beta)))
ROW(SPACE_TO_BATCH_ND, space_to_batch, PLAIN)
ROW(SPACE_TO_DEPTH, space_to_depth, OPTIONS(SPACE_TO_DEPTH, INTEGER(block)))
ROW(SPLIT, split, INPUTS("axis", "input"))
ROW(SPLIT_V, split, INPUTS("input", "sizes", "axis"))
ROW(SQRT, sqrt, PLAIN)
ROW(SQUARE, square, PLAIN)
ROW(SQUARED_DIFFERENCE, squared_difference, PLAIN)
ROW(SQUEEZE, squeeze, OPTIONS(SQUEEZE, LIST(list)))
ROW(STRIDED_SLICE, strided_slice, OPTIONS(STRIDED_SLICE, INTEGER(begin_mask), INTEGER(end_mask),
    INTEGER(ellipsis_mask), INTEGER(new_axis_mask), INTEGER(shrink_mask), BYTE(end_is_length)))
ROW(SUB, sub, OPTIONS(SUB, ACTIVATION))
ROW(SUM, sum, OPTIONS(REDUCER, BYTE(keep_dims)))
ROW(TANH, tanh, PLAIN)
ROW(TILE, tile, PLAIN)
ROW(TOPK_V2, top_k, PLAIN)
ROW(TRANSPOSE, transpose, PLAIN)
ROW(TRANSPOSE_CONV, transpose_conv, OPTIONS(TRANSPOSE_CONV, PADDING, INTEGER(stride_x),
    INTEGER(stride_y), ACTIVATION), INPUTS("output_shape", "weights", "input", "bias"))
ROW(UNIDIRECTIONAL_SEQUENCE_LSTM, sequence_lstm, OPTIONS(UNIDIRECTIONAL_SEQUENCE_LSTM,
    BYTE(activation), FLOAT32(cell_clip), UNUSED, BYTE(time_major), BYTE(asymmetric_inputs),
    MUST_BE_ZERO("diagonal recurrent weights are not supported")))
ROW(UNPACK, unstack, OPTIONS(UNPACK, UNUSED, INTEGER(axis)))
ROW(ZEROS_LIKE, zeros_like, PLAIN)
CUSTOM("Convolution2DTransposeBias", transpose_conv, WORDS(RUNTIME_PADDING, INTEGER(stride_x),
    INTEGER(stride_y)), INPUTS("input", "weights", "bias"))
CUSTOM("TFLite_Detection_PostProcess", detect, KEYS(INTEGER(max_detections),
    INTEGER(max_classes_per_detection), INTEGER(detections_per_class), INTEGER(num_classes),
    INTEGER(use_regular_nms), FLOAT32(nms_score_threshold), FLOAT32(nms_iou_threshold), FLOAT32(y_scale),
    FLOAT32(x_scale), FLOAT32(h_scale), FLOAT32(w_scale)))
