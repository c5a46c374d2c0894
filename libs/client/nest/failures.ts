import { type Observable, isObservable, lastValueFrom, tap } from 'rxjs';
import { AllotContext } from './context';

interface ExecutionContext {
  getArgByIndex(index: number): unknown;
}

const thrownIn = new WeakMap<AllotContext, unknown>();

/**
 * A global interceptor that sees a handler's error before the exception filters do. Nest's own filter hides the
 * error's text, and one that returns anything but a failing Observable, as every async filter does, hides the failure.
 */
export class FailureInterceptor {
  intercept(execution: ExecutionContext, next: { handle(): Observable<unknown> }): Observable<unknown> {
    const context = execution.getArgByIndex(1);
    if (!(context instanceof AllotContext)) return next.handle();
    return next.handle().pipe(tap({ error: (error: unknown) => thrownIn.set(context, error) }));
  }
}

/** Waits until a handler's promise and Observable have ended, and throws if it failed. */
export async function runToEnd(handle: () => unknown, context: AllotContext): Promise<void> {
  try {
    const result = await handle();
    if (isObservable(result)) await lastValueFrom(result, { defaultValue: undefined });
  } catch (error) {
    if (!thrownIn.has(context)) throw error;
  }
  if (thrownIn.has(context)) throw thrownIn.get(context);
}
