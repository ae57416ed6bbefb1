#include "core/kernels/window/loops.h"

const isb_window_kernels ISB_KERNEL_TABLE(window) = {
    .depthwise_3x3 = WINDOW(depthwise_3x3),
    .depthwise = WINDOW(depthwise),
    .depthwise_floats = WINDOW(depthwise_floats),
    .sum = WINDOW(sum),
    .average = WINDOW(average),
    .maximum = WINDOW(maximum),
};
