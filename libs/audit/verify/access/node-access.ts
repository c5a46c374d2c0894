import type { EventOf, EventType } from '#contracts';
import type { InForce } from '../arithmetic/in-force';

interface WatchedNode {
  id: string;
  /** `remover` asked for a removal that takes several commits. */
  drain?: { remover?: string };
}

/** Who described, drained, assigned and removed the nodes. */
export class NodeAccess {
  private readonly live = new Map<string, WatchedNode>();

  constructor(private readonly now: InForce) {}

  take(event: EventOf<Extract<EventType, `${'node' | 'maintenance'}.${string}`>>): string | undefined {
    if (event.type === 'node.registered') this.live.set(event.node, { id: event.node });
    const node = this.live.get(event.node);
    if (!node) return 'there was no such node';
    switch (event.type) {
      case 'node.registered':
      case 'node.changed':
        return event.by === node.id ? undefined : `${event.by} described it, and only the node itself may`;
      case 'node.silent':
      case 'node.lost':
      case 'maintenance.started':
        return undefined;
      case 'node.drained':
        return node.drain ? undefined : 'nobody had asked for a drain';
      case 'node.draining':
        node.drain = { remover: event.remove ? event.by : node.drain?.remover };
        // Whoever planned the window may be no admin any more. The audit of maintenance checks these.
        if (event.window !== undefined) return undefined;
        break;
      case 'node.revived':
        node.drain = undefined;
        if (event.window !== undefined) return undefined;
        break;
      case 'node.removed':
        this.live.delete(node.id);
        if (node.drain?.remover === event.by) return undefined;
        break;
      case 'maintenance.ended':
        return event.by === undefined ? undefined : this.adminBreach(event.by);
      case 'node.assigned':
      case 'maintenance.planned':
        break;
    }
    return this.adminBreach(event.by);
  }

  private adminBreach(user: string): string | undefined {
    return this.now.people.isAdmin(user) ? undefined : `${user} was no admin`;
  }
}
