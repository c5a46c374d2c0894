export interface ConsumerEvidence {
  user: string;
  /** The log in order. `user` is who asked for the event. */
  log: { seq: number; type: string; app: string | null; user: string | null }[];
  /** The position of each event that the consumer handled, in that order. */
  seen: number[];
  kills: number;
}

/** Only the event in hand at a kill may come again, since the cursor is stored after each. */
export function consumerViolations({ user, log, seen, kills }: ConsumerEvidence): string[] {
  const own = new Set(
    log.flatMap((row) => (row.type === 'app.submitted' && row.user === user ? [row.app] : [])),
  );
  const heard = new Set(seen);
  const violations = log.flatMap(({ seq, type, app }) => {
    const isDue = app === null ? /^(node|queue|config)\./.test(type) : own.has(app);
    if (isDue && !heard.has(seq)) return [`The consumer missed ${type} at ${seq}.`];
    const isForeign = app === null ? type.startsWith('credential.') : !own.has(app);
    return isForeign && heard.has(seq)
      ? [`The consumer got ${type} at ${seq}, which is not its user's.`]
      : [];
  });
  if (own.size === 0) violations.push("The log has no app of the consumer's user.");
  for (const [index, seq] of seen.entries())
    if (seq < (seen[index - 1] ?? 0)) violations.push(`The consumer got ${seq} after ${seen[index - 1]}.`);
  const repeats = seen.length - heard.size;
  if (repeats > kills)
    violations.push(`The consumer got ${repeats} events again, after only ${kills} kills.`);
  return violations;
}
