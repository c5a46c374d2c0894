import type { AppState, AppSubmitted } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import { dueForRetirement } from '#core/cluster/evolve/retirement';
import type { Script } from './scenario';

/** How the apps that a submission names had ended, for those that a replay does not run again. */
export function earlierResultsOf(
  { after, unmet }: AppSubmitted,
  replayed: ReadonlyMap<string, unknown>,
): [string, AppState][] | undefined {
  return after
    ?.filter((id) => !replayed.has(id))
    .map((id) => [id, unmet?.app === id ? unmet.state : 'succeeded']);
}

/** Stands in for the archive, as far as a scenario's submissions name apps in their `after`. */
export class ArchivedResults {
  private readonly results = new Map<string, AppState | undefined>();

  constructor({ inputs }: Script) {
    for (const input of inputs) {
      if (!('spec' in input) || !input.spec.after) continue;
      for (const id of input.spec.after) if (!this.results.has(id)) this.results.set(id, undefined);
      for (const [id, state] of input.earlierResults ?? [])
        if (!this.results.get(id) || state !== 'succeeded') this.results.set(id, state);
    }
  }

  readonly stateOf = (id: string): AppState | undefined => this.results.get(id);

  /** Call before the history through a position is retired. */
  keep(state: Cluster, through: number): void {
    if (this.results.size === 0) return;
    for (const app of dueForRetirement(state, through).apps)
      if (this.results.has(app.id)) this.results.set(app.id, app.state);
  }
}
