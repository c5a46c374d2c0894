import { limits } from '#contracts/wire';
import type { Draft } from '#core/cluster/draft';
import type { Container } from '#core/cluster/entities';
import { findContainer } from '#core/cluster/lookup';
import { mustStop } from '#core/cluster/tasks';
import { endAppsIfDone } from './end-app';
import { endContainer } from './end-container';

export interface Unlaunchable {
  id: string;
  error: string;
}

/**
 * Fails containers whose order cannot be given to their node, as a node fails a command that cannot start. Passes
 * over those that are ending anyway. Takes the first `endsAtOnce`, and returns those that it failed.
 */
export function failUnlaunchable<Item extends Unlaunchable>(draft: Draft, items: Item[]): Item[] {
  const [failed, ended]: [Item[], Container[]] = [[], []];
  for (const item of items.slice(0, limits.endsAtOnce)) {
    const container = findContainer(draft.state, item.id);
    if (container?.state !== 'running' || mustStop(container.task)) continue;
    const ending = { reason: 'exited', error: item.error, witnessed: true } as const;
    endContainer(draft, container, ending, { cause: container.seq });
    failed.push(item);
    ended.push(container);
  }
  endAppsIfDone(draft, ended);
  return failed;
}
