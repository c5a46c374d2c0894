import type { Acceptance, Draft } from '#core/cluster/draft';
import type { ArchivedState } from './app-dependencies';
import { type HashedApp, submit } from './submit';

class Accepted extends Error {
  constructor(readonly acceptance: Acceptance) {
    super('The submission passed its checks');
  }
}

/** Runs a submission up to its first event, so it throws the same refusals and changes nothing. */
export function rehearse(
  draft: Omit<Draft, 'emit'>,
  spec: HashedApp,
  user: string,
  archived: ArchivedState,
): Acceptance {
  const emit = (): never => {
    throw new Error('A rehearsal must stop before its first event');
  };
  const accepted = (acceptance: Acceptance): never => {
    throw new Accepted(acceptance);
  };
  try {
    const { app } = submit({ ...draft, emit, accepted }, spec, user, archived);
    return repeatOf(app.queuePath, app.priority);
  } catch (error) {
    if (error instanceof Accepted) return error.acceptance;
    throw error;
  }
}

export function repeatOf(queue: string, priority: number): Acceptance {
  return { queue, priority, warnings: ['This app was submitted before, and would not run again.'] };
}
