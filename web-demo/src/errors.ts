export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Wraps `error`, and prefixes its message with `subject`, usually a file name. */
export function prefixError(subject: string, error: unknown): Error {
  return new Error(`${subject}: ${getErrorMessage(error)}`, { cause: error });
}
