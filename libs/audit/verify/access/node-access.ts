import type { EventOf, EventType } from '#contracts';
import type { InForce } from '../arithmetic/in-force';

export interface WatchedNode {
  id: string;
  /** The last position at which its containers went down with it. */
  downAt: number;
  /** `timed` lets the drain end containers. `remover` asked for a removal that takes several commits. */
  drain?: { timed: boolean; remover?: string };
}

/** Who described, drained, assigned and removed the nodes. */
export class NodeAccess {
  readonly live = new Map<string, WatchedNode>();

  constructor(private readonly now: InForce) {}

  take(event: EventOf<Extract<EventType, `node.${string}`>>, seq: number): string | undefined {
    if (event.type === 'node.registered') this.live.set(event.node, { id: event.node, downAt: 0 });
    const node = this.live.get(event.node);
    if (!node) return 'there was no such node';
    switch (event.type) {
      case 'node.registered':
      case 'node.changed':
        if (
          event.type === 'node.changed' &&
          (event.changes.includes('rebooted') || !event.description.healthy)
        )
          node.downAt = seq;
        return event.by === node.id ? undefined : `${event.by} described it, and only the node itself may`;
      case 'node.silent':
        return undefined;
      case 'node.lost':
        node.downAt = seq;
        return undefined;
      case 'node.drained':
        if (node.drain?.timed) node.downAt = seq;
        return node.drain ? undefined : 'nobody had asked for a drain';
      case 'node.draining':
        node.drain = {
          timed: event.timeout !== undefined || node.drain?.timed === true,
          remover: event.remove ? event.by : node.drain?.remover,
        };
        break;
      case 'node.revived':
        node.drain = undefined;
        break;
      case 'node.removed':
        node.downAt = seq;
        this.live.delete(node.id);
        if (node.drain?.remover === event.by) return undefined;
        break;
      case 'node.assigned':
        break;
    }
    return this.now.people.isAdmin(event.by) ? undefined : `${event.by} was no admin`;
  }
}
