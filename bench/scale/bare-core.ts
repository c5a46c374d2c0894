import { Cluster, type Draft, evolve } from '#lib/cluster';
import { Cycle, type SealedApp, applyConfiguration, submit, takeHeartbeat } from '#lib/commands';
import type { Event } from '#lib/contracts';
import { translate } from '#lib/yarn-config';
import { type Workload, configFiles } from '../workloads';

/** The scheduler's cycle over a workload's queues and nodes, with no bus and no log. Its time stands still. */
export class BareCore implements Draft {
  readonly state = new Cluster();
  readonly nowMs = 0;
  granted = 0;
  private readonly cycle = new Cycle(this.state);

  constructor(workload: Workload) {
    this.state.watchers = this.cycle.watchers;
    applyConfiguration(this, translate(configFiles(workload)), {}, 'admin');
    for (const { id, heartbeat } of workload.nodes) takeHeartbeat(this, id, heartbeat);
  }

  emit(event: Event): number {
    evolve(this.state, event, this.nowMs);
    if (event.type === 'container.granted') this.granted++;
    return this.state.seq;
  }

  submit(apps: Workload['apps']): void {
    for (const { user, spec } of apps) submit(this, { ...spec, fingerprint: spec.id } as SealedApp, user);
  }

  settle(): void {
    this.cycle.work(this, () => false);
  }
}
