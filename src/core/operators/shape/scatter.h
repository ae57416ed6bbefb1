// How a scatter combines an update with the existing element.
#ifndef ISB_CORE_OPERATORS_SHAPE_SCATTER_H_
#define ISB_CORE_OPERATORS_SHAPE_SCATTER_H_

typedef enum isb_scatter_reduction {
  ISB_SCATTER_REPLACE,
  ISB_SCATTER_ADD,
  ISB_SCATTER_MULTIPLY,
  ISB_SCATTER_MAXIMUM,
  ISB_SCATTER_MINIMUM
} isb_scatter_reduction;

#endif  // ISB_CORE_OPERATORS_SHAPE_SCATTER_H_
