import { Controller, Get, Inject, Res } from '@nestjs/common';
import type { Response } from 'express';
import { AggregatorRegistry } from 'prom-client';
import type { Client, QueueView } from '#client';
import { Refusal } from '#contracts/wire';
import { ClusterAccess } from '../cluster-access';
import { Caller } from '../token.guard';
import { family } from './family';
import { GatewayMetrics } from './gateway-metrics';
import { budgetMetrics } from './budget-metrics';
import { gatherMetrics } from './gather';
import { processMetrics } from './process-metrics';
import { amountMetrics, workMetrics } from './queue-metrics';

/** The services know who is an admin, so the caller tries what only an admin may. */
function isAdmin(caller: Client): Promise<boolean> {
  return caller.call('credential.list', { limit: 1 }).then(
    () => true,
    (error: unknown) => {
      if (error instanceof Refusal && error.code === 'forbidden') return false;
      throw error;
    },
  );
}

/**
 * Every user can list queues, apps, containers and nodes, and so gets their metrics. Those of the processes are
 * for admins.
 */
@Controller('metrics')
export class MetricsController {
  constructor(
    @Inject(ClusterAccess) private readonly cluster: ClusterAccess,
    @Inject(GatewayMetrics) private readonly own: GatewayMetrics,
  ) {}

  @Get()
  async scrape(@Caller() caller: Client, @Res() response: Response): Promise<void> {
    const queues: QueueView[] = [];
    let seq = 0;
    for await (const page of caller.pages('queue.list')) {
      queues.push(...page.queues);
      seq = page.seq;
    }
    const [processes, admin] = await Promise.all([gatherMetrics(this.cluster.nats), isAdmin(caller)]);
    const work = processes.find((report) => report.work)?.work;
    const registry = AggregatorRegistry.aggregate([
      [family('allot_log_position', 'Events in the log.', [[{}, seq]])],
      amountMetrics(queues),
      budgetMetrics(queues),
      work ? workMetrics(queues, work) : [],
      admin ? processMetrics([await this.own.report(), ...processes], seq) : [],
    ]);
    response.setHeader('Content-Type', registry.contentType).end(await registry.metrics());
  }
}
