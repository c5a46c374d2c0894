import type { ContainerGranted, Event, MaintenanceEnded, NodeDraining, NodeRevived } from '#contracts';
import { type AuditedWindow, instanceKeys } from '../arithmetic/windows';
import type { DecisionAudit } from '../decision-audit';
import type { AuditedNode } from '../grants/entries';
import type { Ledger } from '../grants/ledger';

const drainsNode = ({ started, instances }: AuditedWindow): boolean => started && !instances;

/** Checks that maintenance windows start and end when they were planned to, and that no grant runs into one. */
export class MaintenanceAudit implements DecisionAudit {
  /** The nodes whose drain an admin ordered with no end. */
  private readonly drainedByHand = new WeakSet<AuditedNode>();
  private lastEnd: { seq: number; window: number; node: string; by: string } | undefined;

  constructor(private readonly ledger: Ledger) {}

  take(event: Event, seq: number, atMs: number): string | undefined {
    if (event.type === 'container.granted') {
      const breach = this.grant(event, atMs);
      return breach && `The grant to app ${event.app} broke a rule: ${breach}.`;
    }
    const node = 'node' in event && event.node !== undefined ? this.ledger.nodes.get(event.node) : undefined;
    const breach = node && this.change(event, node, seq, atMs);
    return breach && `The maintenance of node ${node.id} broke a rule: ${breach}.`;
  }

  private grant(event: ContainerGranted, nowMs: number): string | undefined {
    const windows = this.ledger.nodes.get(event.node)?.windows;
    if (!windows) return undefined;
    const seconds = this.ledger.apps.get(event.app)?.tasks.get(event.task)?.record.maxRuntime ?? Infinity;
    const bound = instanceKeys(event.devices);
    for (const { instances, started, startMs = nowMs } of windows.values()) {
      const what = instances ? instances.find((key) => bound.includes(key)) : `node ${event.node}`;
      if (what && started) return `${what} was drained`;
      if (what && nowMs + seconds * 1000 > startMs + 1)
        return `it could outlast the start of maintenance of ${what}`;
    }
    return undefined;
  }

  private change(event: Event, node: AuditedNode, seq: number, nowMs: number): string | undefined {
    switch (event.type) {
      case 'maintenance.planned':
        if (event.startMs === undefined && !event.devices) this.drainedByHand.delete(node);
        return undefined;
      case 'maintenance.started': {
        const window = node.windows?.get(event.cause);
        if (!window || window.started) return 'no such window was planned';
        return (window.startMs ?? nowMs) > nowMs + 1 ? 'it started before its time' : undefined;
      }
      case 'maintenance.ended':
        return this.end(event, node, seq, nowMs);
      case 'node.draining':
        return this.drain(event, node);
      case 'node.revived':
        return this.revive(event, node, seq);
      default:
        return undefined;
    }
  }

  private end(event: MaintenanceEnded, node: AuditedNode, seq: number, nowMs: number): string | undefined {
    const window = node.windows?.get(event.window);
    if (!window) return 'no such window was planned';
    this.lastEnd = { seq, window: event.window, node: node.id, by: event.by ?? window.by };
    if (event.by !== undefined) return undefined;
    return event.reason !== 'over' || (window.untilMs ?? Infinity) > nowMs + 1
      ? 'it ended before its time'
      : undefined;
  }

  private drain(
    { by, window: seq, timeout = Infinity, remove }: NodeDraining,
    node: AuditedNode,
  ): string | undefined {
    if (seq === undefined) return void this.drainedByHand.add(node);
    const window = node.windows?.get(seq);
    if (!window || !drainsNode(window) || window.by !== by || remove)
      return `no window of ${by} had started for that drain`;
    return timeout < (window.timeout ?? Infinity)
      ? 'its drain had a shorter timeout than was planned'
      : undefined;
  }

  private revive({ by, window }: NodeRevived, node: AuditedNode, seq: number): string | undefined {
    const wasByHand = this.drainedByHand.delete(node);
    if (window === undefined) return undefined;
    const { lastEnd } = this;
    if (
      lastEnd?.seq !== seq - 1 ||
      lastEnd.window !== window ||
      lastEnd.node !== node.id ||
      lastEnd.by !== by
    )
      return `no window of ${by} had just ended`;
    return wasByHand || [...node.windows!.values()].some(drainsNode)
      ? 'the node was to stay drained'
      : undefined;
  }
}
