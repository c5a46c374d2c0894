import { type Failure, Refusal } from '#contracts/wire';
import { StorageError } from '#runtime/replica/errors';

/** How a task in a worker thread ended. An error loses its class between threads, so the expected ones go as data. */
export type ThreadResult<Value> = { value: Value } | Failure | { storageError: string };

/** For the worker's side. A fault of Allot's is still thrown, and crosses with its stack. */
export async function toThreadResult<Value>(
  task: () => Value | Promise<Value>,
): Promise<ThreadResult<Value>> {
  try {
    return { value: await task() };
  } catch (error) {
    if (error instanceof Refusal) return error.toReply();
    if (error instanceof StorageError) return { storageError: error.message };
    throw error;
  }
}

/** For the caller's side: gives the value, or throws what the task threw. */
export function fromThreadResult<Value>(result: ThreadResult<Value>): Value {
  if ('value' in result) return result.value;
  throw 'error' in result ? Refusal.fromReply(result) : new StorageError(result.storageError);
}
