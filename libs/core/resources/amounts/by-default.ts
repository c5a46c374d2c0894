import type { TaskRecord } from '#contracts';
import { amountOf } from './keys';

/** The resources that a task got from its queue's defaults, and not from itself or its own fallback. */
export function keysByDefault({ asked, resources, stated, fallbackResources }: TaskRecord): string[] {
  if (!stated) return [];
  const own = { ...fallbackResources, ...stated };
  return Object.entries(asked ?? resources).flatMap(([key, amount]) =>
    amountOf(own, key) === amount ? [] : key,
  );
}
