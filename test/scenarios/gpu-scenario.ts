import type { GpuReport } from '#contracts';
import { VirtualCluster } from '../simulator/virtual-cluster';

/** Two nodes with two GPUs each. They never expire, so that hours pass without heartbeats. */
export class GpuScenario {
  private constructor(readonly cluster: VirtualCluster) {}

  static async start(timeout: string | number = 0): Promise<GpuScenario> {
    const scenario = new GpuScenario(await VirtualCluster.start());
    await scenario.configure(timeout);
    for (const node of ['n1', 'n2']) {
      await scenario.cluster.heartbeat(node, { resources: { memory: 100, vcores: 8, gpu: 2 }, agent: true });
      scenario.cluster.silence(node);
    }
    return scenario;
  }

  configure(timeout: string | number): Promise<unknown> {
    return this.cluster.configure(
      `{nodeExpiry: 10h, root: {idleGpuTimeout: ${timeout}}, queues: {default: {}, free: {idleGpuTimeout: 0}}}`,
    );
  }

  /** Gives the ids of its containers. A single one is on `n1`. */
  async submit(id: string, task: object = {}, queue = 'default'): Promise<string[]> {
    const where = 'count' in task ? {} : { nodes: ['n1'] };
    const tasks = [{ command: ['work'], resources: { gpu: 1 }, ...where, ...task }];
    await this.cluster.call('app.submit', { id, queue, tasks }, 'ann');
    return (await this.cluster.call('container.list', { app: id })).containers.map(({ id }) => id);
  }

  /** After so many seconds, the node says this of its containers. */
  async tell(seconds: number, all: Record<string, Partial<GpuReport>>, node = 'n1') {
    await this.cluster.advance(seconds * 1000);
    const gpuUse = Object.entries(all).map(([id, more]) => ({
      id,
      meter: 1,
      measured: 0,
      used: 0,
      idle: 0,
      ...more,
    }));
    return this.cluster.report(node, { running: Object.keys(all), gpuUse });
  }

  /** Such as `idle`, `cleared used` and `stopping idle-gpu`. */
  get decisions(): string[] {
    return this.cluster
      .events()
      .filter(({ type }) => /^container\.(idle|cleared|stopping)/.test(type))
      .map((event) => [event.type.split('.')[1], 'reason' in event ? event.reason : []].flat().join(' '));
  }
}
