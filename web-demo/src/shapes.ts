export function countElements(shape: readonly number[]): number {
  return shape.reduce((product, size) => product * size, 1);
}

export function formatShape(dimensions: readonly (number | string | null)[]): string {
  return `[${dimensions.map((size) => size ?? '?').join(', ')}]`;
}
