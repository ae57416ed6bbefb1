// The colours of classes in an image. They are drawn over photos, so they are the same in both themes.

const PALETTE = [
  [79, 214, 178],
  [255, 190, 70],
  [110, 175, 255],
  [255, 125, 150],
  [190, 150, 255],
  [200, 230, 80],
  [255, 150, 90],
] as const;

export function getClassColour(index: number): readonly [number, number, number] {
  return PALETTE[index % PALETTE.length] ?? PALETTE[0];
}
