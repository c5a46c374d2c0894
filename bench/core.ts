import { Cluster, type Draft, evolve } from '#lib/cluster';
import { applyConfiguration, submit, takeHeartbeat, takeStep } from '#lib/commands';
import type { Event } from '#lib/contracts';
import { Planner } from '#lib/placement';
import { Sealer } from '#lib/roles';
import { translate } from '#lib/yarn-config';
import { type Workload, configFiles, rateOf } from './workloads';

/** Admission, placement and `evolve`, with no bus and no log. All apps compete from the first grant. */
export function runCore(workload: Workload): number {
  const state = new Cluster();
  const draft: Draft = {
    state,
    nowMs: 0,
    emit(event: Event): number {
      evolve(state, event, 0);
      return state.seq;
    },
  };
  const planner = new Planner(state);
  state.watchers = planner.watchers;
  applyConfiguration(draft, translate(configFiles(workload)), {}, 'admin');
  for (const { id, heartbeat } of workload.nodes) takeHeartbeat(draft, id, heartbeat);
  const sealer = new Sealer('bench', () => 'unnamed');

  const startMs = performance.now();
  for (const { user, spec } of workload.apps) submit(draft, sealer.sealApp(spec).spec, user);
  for (let step = planner.next(); step; step = planner.next()) takeStep(draft, step);
  const elapsedMs = performance.now() - startMs;
  return rateOf(
    workload,
    [...state.apps.values()].reduce((sum, app) => sum + app.running, 0),
    elapsedMs,
  );
}
