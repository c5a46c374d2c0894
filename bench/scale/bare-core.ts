import { translate } from '#config/translate';
import type { Event } from '#contracts';
import { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import { evolve } from '#core/cluster/evolve/evolve';
import { applyConfiguration } from '#core/commands/apply-configuration';
import { SchedulingCycle } from '#core/commands/cycle';
import { takeHeartbeat } from '#core/commands/heartbeat';
import { type HashedApp, submit } from '#core/commands/submit';
import { type Workload, configFiles } from '../workloads';

/** The scheduler's cycle over a workload's queues and nodes, with no bus and no log. Its time stands still until it is set. */
export class BareCore implements Draft {
  readonly state = new Cluster();
  nowMs = 0;
  granted = 0;
  private readonly cycle = new SchedulingCycle(this.state);

  constructor(workload: Workload, files = configFiles(workload)) {
    this.state.watchers = this.cycle.watchers;
    applyConfiguration(this, translate(files), {}, 'admin');
    for (const { id, heartbeat } of workload.nodes) takeHeartbeat(this, id, heartbeat);
  }

  emit(event: Event): number {
    evolve(this.state, event, this.nowMs);
    if (event.type === 'container.granted') this.granted++;
    return this.state.seq;
  }

  submit(apps: Workload['apps']): void {
    for (const { user, spec } of apps) submit(this, { ...spec, fingerprint: spec.id } as HashedApp, user);
  }

  settle(): void {
    this.cycle.work(this, () => false);
  }
}
