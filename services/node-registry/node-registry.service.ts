import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type Body, type Success, decodeBody, heartbeat, parse, parseName } from '#contracts';
import { Refusal, limits, subjects } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { Drains } from '#core/commands/drain';
import { takeHeartbeat } from '#core/commands/heartbeat';
import { removeNode, updateNode } from '#core/commands/manage-node';
import { nodeView } from '#core/views/nodes';
import { success } from '#core/views/success';
import { RefusedHeartbeats } from '#runtime/nest/refused-heartbeats';
import type { AsyncReply } from '#runtime/replica/async-reply';
import type { BackgroundTask } from '#runtime/replica/background-task';
import { Replica } from '#runtime/replica/replica';
import { NodeLiveness } from './node-liveness';

/** A node's last heartbeat. `changed` is set once it is committed; the same bytes then need no transaction. */
interface Known {
  bytes: Uint8Array;
  changed?: number;
  configVersion?: number;
}

/** Ends each drain once its node is empty, or its time is up. */
function drainTask(state: Cluster): BackgroundTask {
  const drains = new Drains(state);
  return {
    watchers: [drains],
    dueAtMs: () => drains.nextAtMs,
    work(transaction): void {
      while (drains.takeStep(transaction) && !transaction.full);
    },
    betweenCommits(): void {},
  };
}

/** The node registry. Heartbeats live in its memory, and only changes reach the log. */
@Injectable()
export class NodeRegistryService implements OnModuleInit {
  private readonly known = new Map<string, Known>();

  constructor(
    private readonly replica: Replica,
    private readonly refused: RefusedHeartbeats,
    private readonly liveness: NodeLiveness,
  ) {}

  onModuleInit(): void {
    this.replica.runAsLeader('node-registry', drainTask);
  }

  /** The usual case, cheap enough for every node every second: the same bytes as before, and nobody to answer. */
  skipsHeartbeat(id: string, bytes: Uint8Array): boolean {
    return this.isLast(id, bytes) && this.skipsRepeat(id);
  }

  /** The same, for a caller that has compared the bytes with the last that it brought. */
  skipsRepeat(id: string): boolean {
    const known = this.known.get(id);
    if (!known || !this.stillHolds(this.replica.uncommittedState, id, known)) return false;
    this.liveness.heard(id);
    return true;
  }

  isLast(id: string, bytes: Uint8Array): boolean {
    const known = this.known.get(id);
    return known !== undefined && Buffer.compare(known.bytes, bytes) === 0;
  }

  /** For repeats that want an answer: one read of the log stands for a transaction each. */
  confirmRepeats(ids: string[]): Promise<{ reply: Success; stale: string[] }> {
    return this.replica.read((state) => {
      const stale = ids.filter((id) => {
        const known = this.known.get(id);
        return known?.changed === undefined || !this.stillHolds(state, id, known);
      });
      return { reply: success(state, {}), stale };
    });
  }

  async heartbeat(id: string, bytes: Uint8Array): Promise<Success> {
    const known: Known = { bytes: Uint8Array.from(bytes) };
    this.known.delete(id);
    try {
      parseName(id, 'The node in the subject');
      const body = parse(heartbeat, decodeBody(bytes, subjects.heartbeat(id), limits.heartbeatBytes));
      this.known.set(id, known);
      const written = this.replica.write('node-registry', (transaction) => {
        const { changed } = takeHeartbeat(transaction, id, body);
        const { configVersion } = transaction.state;
        return (state): Success<object> => {
          Object.assign(known, { changed, configVersion });
          return success(state, {});
        };
      });
      const reply = await this.liveness.whileAnswering(id, written);
      this.refused.accepted(id);
      return reply;
    } catch (error) {
      if (error instanceof Refusal && error.code !== 'unavailable' && error.code !== 'internal')
        this.refuse(id, error);
      else if (this.known.get(id) === known) this.known.delete(id);
      throw error;
    }
  }

  update(body: Body<'node.update'>, user: string): AsyncReply<'node.update'> {
    return this.replica.write('node-registry', (transaction) => {
      const { node, warnings } = updateNode(transaction, body, user);
      return (state) => success(state, { node: nodeView(state, node) }, warnings);
    });
  }

  async remove({ id }: Body<'node.remove'>, user: string): AsyncReply<'node.remove'> {
    // An earlier heartbeat that was taken later would register the node again.
    const { reply, isGone } = await this.liveness.afterHeartbeats(() =>
      this.replica.write('node-registry', (transaction) => {
        const warnings = removeNode(transaction, id, user);
        return (state): { reply: Success; isGone: boolean } => ({
          reply: success(state, {}, warnings),
          isGone: !state.nodes.has(id),
        });
      }),
    );
    if (isGone) this.forget(id);
    return reply;
  }

  private stillHolds(state: Cluster, id: string, { changed, configVersion }: Known): boolean {
    // One that is being written speaks for its repeats. Queued behind it, those of 20,000 nodes never drained.
    if (changed === undefined) return true;
    return configVersion === state.configVersion && changed === state.nodes.get(id)?.changed;
  }

  private refuse(id: string, { message }: Refusal): void {
    this.refused.refused(id, message);
    if (this.replica.uncommittedState.nodes.has(id)) this.known.delete(id);
    else this.forget(id);
  }

  private forget(id: string): void {
    this.known.delete(id);
    this.liveness.forget(id);
  }
}
