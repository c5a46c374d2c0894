import {
  type AppEnded,
  type ContainerEnded,
  type ContainerStopping,
  type Event,
  countIndexes,
} from '#contracts';
import { afterSetting } from '../arithmetic/clock';
import { queuesDownTo } from '../arithmetic/queue-rules';
import type { DecisionAudit } from '../decision-audit';
import type { AuditedApp, AuditedContainer, AuditedNode } from '../grants/entries';
import type { Ledger } from '../grants/ledger';
import type { ReservationAudit } from '../reservations/reservation-audit';
import { exitOf, hasSucceeded, hasTrueExit, mayHaveFailed, tallyOf } from './app-results';
import type { DependencyAudit } from './dependency-audit';
import type { GpuAudit } from './gpu-audit';

type Ending = ContainerStopping | ContainerEnded;

const isOver = (sinceMs: number, seconds: number | undefined, atMs: number): boolean =>
  seconds !== undefined && sinceMs + seconds * 1000 < atMs + 1;

/** Checks that what Allot ended by itself, preemption aside, had come to its end, and that nodes reported only their own. */
export class EndAudit implements DecisionAudit {
  /** Stops and ends of containers and apps. */
  ends = 0;
  /** The position at which each node last took its containers down. */
  private readonly downAt = new WeakMap<AuditedNode, number>();
  private readonly drains = new Map<string, { sinceMs: number; timeout: number | undefined }>();
  /** The last end of an occurrence under `onExpiry: kill`. */
  private expiry: { seq: number; apps: Set<AuditedApp> | undefined } | undefined;

  constructor(
    private readonly ledger: Ledger,
    private readonly reservations: ReservationAudit,
    private readonly dependencies: DependencyAudit,
    private readonly gpus: GpuAudit,
  ) {}

  take(event: Event, seq: number, atMs: number): string | undefined {
    let breach: string | undefined;
    switch (event.type) {
      case 'container.stopping':
      case 'container.ended':
        breach = this.endContainer(event, seq, atMs);
        return breach && `Container ${event.container} cannot have ended as ${event.reason}: ${breach}.`;
      case 'container.granted': {
        const tally = this.ledger.apps.get(event.app)?.tallies?.get(event.task);
        if (tally) tally.lossAt = 0;
        break;
      }
      case 'task.added':
      case 'task.changed': {
        const app = this.ledger.apps.get(event.app);
        const tally = app && tallyOf(app, event.task.name);
        // A task keeps its indexes, and a change may leave them out.
        const count = event.type === 'task.added' ? countIndexes(event.task) : event.task.count;
        if (tally) tally.leastCount = Math.min(tally.leastCount, count);
        break;
      }
      case 'app.ended':
        breach = this.endApp(event, atMs);
        return breach && `App ${event.app} cannot have ended as ${event.state}: ${breach}.`;
      case 'node.changed':
      case 'node.draining':
      case 'node.drained':
      case 'node.revived':
      case 'node.lost':
      case 'node.removed':
        breach = this.changeNode(event, this.ledger.nodes.get(event.node), seq, atMs);
        return breach && `Node ${event.node} was given up early: ${breach}.`;
      case 'reservation.recurred':
      case 'reservation.ended':
        this.expire(event.reservation, seq);
        break;
      case 'clock.set':
        for (const drain of this.drains.values()) drain.sinceMs = afterSetting(event, drain.sinceMs);
        break;
      default:
    }
    return undefined;
  }

  /** Whether Allot may end a container now, preemption aside. */
  mayEnd(container: AuditedContainer, atMs: number): boolean {
    const reasons = ['timeout', 'node-lost', 'killed'] as const;
    return reasons.some((reason) => this.ownBreach({ reason }, container, atMs) === undefined);
  }

  private endContainer(event: Ending, seq: number, atMs: number): string | undefined {
    const container = this.ledger.container(event.container);
    if (!container) return 'it was not running';
    let breach: string | undefined;
    if (event.by !== undefined) breach = reportBreach(event, container);
    else if (!isUnlaunchable(event, container)) breach = this.ownBreach(event, container, atMs);
    this.ends++;
    if (event.type === 'container.stopping') {
      container.stoppedAs = event.reason;
      return breach;
    }
    const tally = tallyOf(container.app, container.task.name);
    if (event.outcome !== 'done') tally.lossAt = seq;
    if (event.outcome === 'failed') tally.failed++;
    if (event.outcome === 'failed') (tally.exits ??= new Set()).add(exitOf(event));
    if (event.outcome !== 'retry' && event.outcome !== 'again') tally.settled++;
    return breach;
  }

  private ownBreach(
    { reason }: Pick<Ending, 'reason'>,
    container: AuditedContainer,
    atMs: number,
  ): string | undefined {
    const { seq, app, node, task, startedAtMs, stoppedAs } = container;
    const wentDown = (): boolean => (this.downAt.get(node) ?? 0) > seq;
    if (reason === 'preempted' || (reason === stoppedAs && wentDown())) return undefined;
    if (reason === 'timeout')
      return isOver(startedAtMs, task.maxRuntime, atMs) ? undefined : 'it had not run for its maxRuntime';
    if (reason === 'idle-gpu') return this.gpus.stopBreach(container, atMs);
    if (reason === 'node-lost')
      return wentDown() || this.isDrainOver(node, atMs)
        ? undefined
        : `node ${node.id} was neither down nor drained`;
    if (reason !== 'killed') return 'neither its node nor a user said so';
    return app.ended || (task.gang && tallyOf(app, task.name).lossAt > seq)
      ? undefined
      : 'neither its app nor a member of its gang had ended';
  }

  private endApp(event: AppEnded, atMs: number): string | undefined {
    const { app: id, by, cause, state } = event;
    const app = this.ledger.apps.get(id);
    if (app && !hasTrueExit(app, event)) return 'none of its indexes failed with that reason and exit code';
    if (!app || by !== undefined) return undefined;
    this.ends++;
    if (state === 'failed' && this.dependencies.hasLost(id)) return undefined;
    const { limits, rules } = this.ledger;
    if (state === 'failed')
      return mayHaveFailed(app, limits.config, rules) ? undefined : 'none of its indexes had failed it';
    if (state === 'succeeded') return hasSucceeded(app) ? undefined : 'its work was not done';
    const isEvicted = this.expiry?.seq === cause && this.expiry?.apps?.has(app);
    return isEvicted || (cause === app.seq && isOver(app.submittedAtMs, app.lifetime, atMs))
      ? undefined
      : 'it had not passed its lifetime, and no reservation took it along';
  }

  private changeNode(
    event: Event,
    node: AuditedNode | undefined,
    seq: number,
    atMs: number,
  ): string | undefined {
    if (!node) return undefined;
    const { id, containers, description } = node;
    if (event.type === 'node.draining')
      this.drains.set(id, { sinceMs: this.drains.get(id)?.sinceMs ?? atMs, timeout: event.timeout });
    if (event.type === 'node.revived' || event.type === 'node.removed') this.drains.delete(id);
    if (event.type === 'node.drained' && containers.length > 0 && !this.isDrainOver(node, atMs))
      return 'no drain had timed out';
    const expiry = description.expiry ?? this.ledger.limits.config.nodeExpiry;
    if (event.type === 'node.lost' && event.expiry < expiry) return `it was allowed ${expiry} s of silence`;
    if (takesDown(event)) this.downAt.set(node, seq);
    return undefined;
  }

  private isDrainOver({ id }: AuditedNode, atMs: number): boolean {
    const drain = this.drains.get(id);
    return drain !== undefined && isOver(drain.sinceMs, drain.timeout, atMs);
  }

  private expire(id: string, seq: number): void {
    const queue = this.reservations.live.get(id)?.queue ?? 'root';
    const terms = queuesDownTo(this.ledger.limits.config, queue).at(-1)!.rules.reservations;
    this.expiry = terms?.onExpiry === 'kill' ? { seq, apps: this.ledger.reserved.get(id) } : undefined;
  }
}

function takesDown(event: Event): boolean {
  if (event.type === 'node.changed') return event.changes.includes('rebooted') || !event.description.healthy;
  return event.type === 'node.draining' ? event.remove === true : event.type !== 'node.revived';
}

/** Allot fails a container whose payload is altered or missing. The log shows only that it had one. */
function isUnlaunchable(event: Ending, { seq, task, stoppedAs }: AuditedContainer): boolean {
  if (event.type !== 'container.ended' || event.reason !== 'exited' || stoppedAs) return false;
  const hasFailed = event.error !== undefined && (event.outcome === 'retry' || event.outcome === 'failed');
  return hasFailed && event.exitCode === undefined && event.cause === seq && task.payload !== undefined;
}

/** A user may only release a container. Any other end is the word of its own node. */
function reportBreach(
  { type, by, reason }: Ending,
  { node, stoppedAs }: AuditedContainer,
): string | undefined {
  if (reason === 'released' && !stoppedAs) return undefined;
  if (type === 'container.stopping' || by !== node.id) return `${by} could not say so`;
  if (reason === 'idle-gpu' && stoppedAs !== reason) return 'it had not been told to stop for that';
  return reason === 'killed' && !stoppedAs ? 'it had not been told to stop' : undefined;
}
