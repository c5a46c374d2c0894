import { Controller } from '@nestjs/common';
import { EventPattern } from '@nestjs/microservices';
import { type Body, heartbeatVerdict, parse } from '#contracts';
import { subjects } from '#contracts/wire';
import { digestOf } from '#core/cluster/snapshot';
import { requireAuditor } from '#core/commands/access';
import { clusterView } from '#core/views/cluster';
import { listNodes, prepareNodeList } from '#core/views/node-list';
import { listQueues } from '#core/views/queues';
import { success } from '#core/views/success';
import { OnCall } from '#runtime/nest/decorators';
import { RefusedHeartbeats } from '#runtime/nest/refused-heartbeats';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { readInSlices } from '#runtime/replica/read-in-slices';
import { Replica } from '#runtime/replica/replica';
import { SchedulingLoop } from './scheduling-loop';

/** The calls that read the cluster as a whole, its queues and its nodes. */
@Controller()
export class ClusterController {
  constructor(
    private readonly replica: Replica,
    private readonly loop: SchedulingLoop,
    private readonly refused: RefusedHeartbeats,
  ) {}

  @OnCall('queue.list')
  listQueues(body: Body<'queue.list'>, user: string): AsyncReply<'queue.list'> {
    return this.replica.read((state) => success(state, listQueues(state, body, this.replica.nowMs, user)), {
      user,
    });
  }

  @OnCall('node.list')
  listNodes(body: Body<'node.list'>, user: string): AsyncReply<'node.list'> {
    return readInSlices(this.replica, user, (state) =>
      prepareNodeList(state, body)
        ? success(state, { ...listNodes(state, body), refused: this.refused.list() })
        : undefined,
    );
  }

  @OnCall('cluster.get')
  getCluster({ settled, digest }: Body<'cluster.get'>, user: string): AsyncReply<'cluster.get'> {
    return this.replica.read(
      (state) => {
        if (digest) requireAuditor(state, user, 'ask for the digest');
        if (settled) this.loop.requireIdle();
        return success(state, { ...clusterView(state), digest: digest ? digestOf(state) : undefined });
      },
      { user, ...(settled && this.loop.onceIdle) },
    );
  }

  @EventPattern(subjects.heartbeatVerdict)
  hearVerdict(verdict: unknown): void {
    this.refused.hear(parse(heartbeatVerdict, verdict));
  }
}
