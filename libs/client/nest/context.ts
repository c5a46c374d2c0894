import type { AllotEvent } from '#contracts';

/** What `@Ctx()` gives a handler. */
export class AllotContext {
  constructor(
    readonly event: AllotEvent,
    /** The handler's own, such as `app.*`. */
    readonly pattern: string,
    /** Counts from 1, in this process. */
    readonly attempt: number,
    /** Aborts at shutdown. A handler that gives up must throw, to get the event again at the next start. */
    readonly signal: AbortSignal,
  ) {}

  // Interceptors and tracers expect these of every transport's context.
  getPattern(): string {
    return this.pattern;
  }

  getArgs(): [string] {
    return [this.pattern];
  }
}
