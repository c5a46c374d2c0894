import type { QueueSettings } from './tree';

/** The seconds that a task gets if it states none, or undefined for no limit. An inherited default may be above the maximum. */
export function defaultRuntimeIn({ defaultRuntime, maxRuntime }: QueueSettings): number | undefined {
  return (maxRuntime > 0 ? Math.min(defaultRuntime || maxRuntime, maxRuntime) : defaultRuntime) || undefined;
}
