import { type EventTypePattern, calls, eventTypePatterns } from '#contracts';
import { Refusal } from '#contracts/wire';

/** The handlers' patterns as the `types` of `event.read`. A misspelt one would wait for ever, so it is refused. */
export function typesOf(patterns: unknown[]): EventTypePattern[] {
  if (patterns.length === 0)
    throw new Refusal(
      'invalid',
      "AllotTransport has no handlers. Put @EventPattern('app.ended') on a method of one of the app's controllers.",
    );
  for (const pattern of patterns) {
    const problem = calls['event.read'].body.safeParse({ types: [pattern] }).error?.issues[0];
    if (problem)
      throw new Refusal(
        'invalid',
        `@EventPattern(${JSON.stringify(pattern)}): ${problem.message} ` +
          '(A handler for another transport must name it, as in @EventPattern(pattern, Transport.KAFKA).)',
      );
  }
  return eventTypePatterns.filter((pattern) => patterns.includes(pattern));
}
