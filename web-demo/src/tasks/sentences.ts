const MAX_SENTENCES = 1000;

/** Each distinct line that has text. */
export function splitSentences(text: string, origin: string): string[] {
  const lines = text.split(/[\r\n]/).map((line) => line.trim().replace(/\s+/g, ' '));
  const distinct = [...new Set(lines)].filter(Boolean);
  if (distinct.length === 0) throw new Error(`${origin} has no sentences. Give one a line.`);
  if (distinct.length > MAX_SENTENCES) {
    throw new Error(
      `${origin} has ${distinct.length} sentences, and this page takes ${MAX_SENTENCES}.`,
    );
  }
  return distinct;
}
