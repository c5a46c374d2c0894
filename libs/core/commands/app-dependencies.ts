import type { AppDependencies, AppState } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { App } from '#core/cluster/entities';
import { endApp } from './end-app';

/** The state of an app that has left memory. Undefined if there never was one. */
export type ArchivedState = (id: string) => AppState | undefined;

/** Sorts the apps that a submission names by how they stand. */
export function dependenciesOf(state: Cluster, named: string[], archived?: ArchivedState): AppDependencies {
  const [after, awaits]: [string[], string[]] = [[...new Set(named)], []];
  let unmet: AppDependencies['unmet'];
  for (const app of after) {
    const result = state.apps.get(app)?.state ?? archived?.(app);
    if (result === undefined)
      throw new Refusal(
        'not-found',
        `after: there is no app ${quote(app)}; submit it first, and give its id.`,
      );
    if (result === 'pending' || result === 'running') awaits.push(app);
    else if (result !== 'succeeded') unmet ??= { app, state: result };
  }
  return { after, awaits: awaits.length > 0 ? awaits : undefined, unmet };
}

/** The message names only the nearest dependency, so that it does not grow along a chain. */
export function failDependent(
  draft: Draft,
  dependent: App,
  { app, state }: NonNullable<AppDependencies['unmet']>,
  cause: number,
): void {
  const message = `Its dependency ${quote(app)} ${state === 'killed' ? 'was killed' : state}.`;
  endApp(draft, dependent, { state: 'failed', message }, { cause });
}
