import { translate } from '#config/translate';
import type { Event } from '#contracts';
import { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import { evolve } from '#core/cluster/evolve/evolve';
import { allocate } from '#core/commands/allocate';
import { applyConfiguration } from '#core/commands/apply-configuration';
import { applyStep } from '#core/commands/apply-step';
import { takeHeartbeat } from '#core/commands/heartbeat';
import { retirementThrough } from '#core/commands/retention';
import { type HashedApp, submit } from '#core/commands/submit';
import { Planner } from '#core/placement/planner';
import { Turnover } from './turnover';
import { type Workload, configFiles, rateOf } from './workloads';

/** Admission, placement and `evolve`, with no bus and no log. All apps compete from the first grant. */
export function runCore(workload: Workload): number {
  const [state, turnover] = [new Cluster(), new Turnover()];
  const draft: Draft = {
    state,
    nowMs: 0,
    emit(event: Event): number {
      evolve(state, event, 0);
      turnover.see(event, state.seq);
      return state.seq;
    },
  };
  const planner = new Planner(state);
  state.watchers = planner.watchers;
  const settle = (): void => {
    for (let step = planner.next(); step; step = planner.next()) applyStep(draft, step);
  };
  applyConfiguration(draft, translate(configFiles(workload)), {}, 'admin');
  for (const { id, heartbeat } of workload.nodes) takeHeartbeat(draft, id, heartbeat);
  // Hashing a request for the log is no part of the core. The copy is made as the scheduler makes it.
  const apps = workload.apps.map(({ user, spec }) => ({
    user,
    spec: Object.assign({}, spec, { fingerprint: spec.id }) as HashedApp,
  }));

  let startMs = performance.now();
  for (const { user, spec } of apps) submit(draft, spec, user);
  settle();
  const { endedPerRound } = workload;
  if (endedPerRound) [startMs, turnover.granted] = [performance.now(), 0];
  while (endedPerRound && turnover.granted < workload.containers) {
    for (const [id, ids] of turnover.takeOldest(endedPerRound)) {
      const app = state.apps.get(id)!;
      allocate(
        draft,
        app,
        { tasks: [], release: ids.map((container) => ({ id: container, exitCode: undefined })) },
        app.user,
      );
    }
    settle();
    for (let cause = retirementThrough(state, 0); cause; cause = retirementThrough(state, 0))
      draft.emit({ type: 'history.retired', cause });
  }
  return rateOf(workload, turnover.granted, performance.now() - startMs);
}
