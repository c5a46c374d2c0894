/**
 * Runs a costly read once at a time, however many ask. Those who come during one run share the next, and not
 * that one, so each still sees whatever was done before it asked.
 */
export function sharedRead<Result>(read: () => Promise<Result>): () => Promise<Result> {
  let idle: Promise<unknown> = Promise.resolve();
  let next: Promise<Result> | undefined;
  return () => {
    if (next) return next;
    next = idle.then(() => {
      next = undefined;
      return read();
    });
    idle = next.catch(() => {});
    return next;
  };
}
