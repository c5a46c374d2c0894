/** Starts a read whose result is awaited later, or never. Until then, its failure is not an unhandled one. */
export function readAhead<Result>(read: () => Promise<Result>): Promise<Result> {
  const reading = new Promise<Result>((resolve) => resolve(read()));
  reading.catch(() => {});
  return reading;
}
