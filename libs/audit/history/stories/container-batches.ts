import type { ContainerEnded, IndexOutcome, Usage } from '#contracts';
import { idOfGrant } from '#core/cluster/epochs';
import { grantPosition } from '#core/cluster/lookup';
import { maxNodeDeaths } from '#core/commands/end-container';
import type { ChapterBuilder, EventPlace } from './chapter';
import { describeUsage } from './container-usage';
import { orderBehind } from './node-orders';
import { beneficiaryOf, describeReason, preemptionAt } from './preemptions';
import type { Logged, Sources } from './sources';
import { counted, durationText, listed, msOf, saying } from './wording';

/** Containers to which the same thing happened. */
interface Batch {
  count: number;
  nodes: Set<string>;
  spanMs: number;
  /** Of those that ended; undefined once one's start is not known. */
  ranMs: number | undefined;
  usages: Usage[];
  /** The pauses before their retries, in seconds. */
  delays: Set<number>;
  /** The positions of what ended them, or 0 where that was their node's report. */
  causes: Set<number>;
}

const outcomes: Record<IndexOutcome, string> = {
  done: '',
  dropped: '',
  retry: ' The work was asked for again, using a retry.',
  again: ' The work was asked for again, using no retry.',
  failed: ' No retry was left.',
};

const clearings = {
  used: 'a GPU was used',
  unread: 'the use of a GPU was no longer known',
  setting: 'the idleGpuTimeout had changed',
};

const were = ({ count }: Batch): string => (count === 1 ? 'was' : 'were');
const over = ({ spanMs }: Batch): string => (spanMs > 0 ? ` in the course of ${durationText(spanMs)}` : '');
const who = ({ count }: Batch, id: string): string =>
  count === 1 ? `Container ${id}` : counted(count, 'container');

function whatFollowed({ reason, outcome }: ContainerEnded, { delays }: Batch): string {
  if (reason === 'node-lost' && outcome === 'failed')
    return ` The work was given up, since its node had died under it ${maxNodeDeaths} times in a row.`;
  if (delays.size === 0) return outcomes[outcome];
  const range = new Set(
    [Math.min(...delays), Math.max(...delays)].map((delay) => durationText(delay * 1000)),
  );
  return ` The work used a retry, which had to wait out a pause of ${[...range].join(' to ')}.`;
}

function howEnded({ reason, exitCode, error, by }: ContainerEnded, batch: Batch): string {
  const code = exitCode === undefined ? '' : ` with code ${exitCode}`;
  return {
    exited: exitCode === undefined ? 'ended' : `exited${code}`,
    released: `${were(batch)} released${code}`,
    killed: `${were(batch)} stopped with the app or gang`,
    preempted: `${were(batch)} preempted`,
    'node-lost': `${were(batch)} ${error ? 'cut short on' : 'lost with'} ${batch.nodes.size > 0 ? listed(batch.nodes) : (by ?? 'a node')}`,
    'out-of-memory': 'ran out of the memory that the task stated',
    'idle-gpu': `${were(batch)} stopped for idle GPUs`,
    timeout: 'ran into the maxRuntime',
  }[reason];
}

/** Narrates container events. Containers with the same outcome share one sentence, until `turn` is called. */
export class ContainerBatches {
  private readonly open = new Map<string, Batch & { fromMs: number }>();
  private readonly grants = new Map<number, Logged<'container.granted'>>();
  /** By a warning's position, the position of the `preemption.accepted` that caused it. */
  private readonly claims = new Map<number, number>();
  /** By container, the position of the drain that ordered it to stop. */
  private readonly drains = new Map<string, number>();

  constructor(
    private readonly sources: Sources,
    private readonly chapter: ChapterBuilder,
  ) {}

  /** Call when the story tells anything else, so that later containers get sentences of their own. */
  turn(): void {
    this.open.clear();
  }

  granted(event: Logged<'container.granted'>): void {
    const { task, node, index, attempt, devices = {}, hold, backfill } = event;
    this.grants.set(event.seq, event);
    this.join(`granted ${task}`, event, (batch) => {
      if (batch.count > 1)
        return `Task "${task}" got ${counted(batch.count, 'container')} on ${listed(batch.nodes)}${over(batch)}.`;
      const instances = Object.entries(devices).flatMap(([name, all]) => all.map((one) => `${name}[${one}]`));
      const on = instances.length > 0 ? `${node} with ${listed(instances)}` : node;
      const room = backfill
        ? ', in room held for another until later'
        : hold === undefined
          ? ''
          : ', ending its hold';
      const id = idOfGrant(this.sources.history.present, event.seq);
      return `Task "${task}" got container ${id} (index ${index}, attempt ${attempt}) on ${on}${room}.`;
    }).nodes.add(node);
  }

  warned(event: Logged<'container.warned'>): void {
    this.claims.set(event.seq, event.cause);
    this.join(`warned ${event.cause}`, event, async (batch) => {
      const preemption = await preemptionAt(this.sources, event.cause);
      const grace = durationText(preemption.accepted.grace * 1000);
      return `${who(batch, event.container)} ${were(batch)} warned to make room within ${grace} for ${await beneficiaryOf(this.sources, preemption)}. ${describeReason(preemption.accepted)}`;
    });
  }

  spared(event: Logged<'container.spared'>): void {
    this.join(
      'spared',
      event,
      (batch) => `${who(batch, event.container)} ${were(batch)} spared, being no longer needed.`,
    );
  }

  idle(event: Logged<'container.idle'>): void {
    const { container, seconds, timeout } = event;
    for (const reason of Object.keys(clearings)) this.open.delete(`cleared ${reason}`);
    this.join(
      'idle',
      event,
      (batch) =>
        `${who(batch, container)} ${were(batch)} warned${over(batch)}, with GPUs idle for ${durationText(seconds * 1000)} under an idleGpuTimeout of ${durationText(timeout * 1000)}.`,
    );
  }

  cleared(event: Logged<'container.cleared'>): void {
    this.open.delete('idle');
    this.join(
      `cleared ${event.reason}`,
      event,
      (batch) =>
        `${who(batch, event.container)} had the warning of idle GPUs lifted, since ${clearings[event.reason]}.`,
    );
  }

  stopping({ container, reason, cause }: Logged<'container.stopping'>): void {
    if (reason === 'node-lost' && cause !== undefined) this.drains.set(container, cause);
  }

  stuck(event: Logged<'container.stuck'>): void {
    this.join(
      'stuck',
      event,
      (batch) =>
        `${who(batch, event.container)} ${were(batch)} stuck on ${listed(batch.nodes)}: the stop was not confirmed in time, so other work no longer waited for the room.`,
    ).nodes.add(event.node);
  }

  ended(event: Logged<'container.ended'>): void {
    const { reason, outcome, exitCode, container, usage, delay } = event;
    const claim = reason === 'preempted' ? this.claims.get(event.cause ?? 0) : undefined;
    const grant = this.grants.get(grantPosition(container));
    // A node reports every end of a command, so only a user's hand-back is told.
    const handedBackBy = event.endedBy === grant?.node ? undefined : event.endedBy;
    const isLost = reason === 'node-lost';
    const drain = this.drains.get(container);
    const key = `${reason} ${outcome} ${exitCode} ${claim} ${handedBackBy} ${!delay} ${isLost && (drain ?? event.error)}`;
    const joined = this.join(key, event, async (batch) => {
      const order = isLost ? await orderBehind(this.sources, batch.causes) : undefined;
      const how = order ? `${were(batch)} ${order}` : howEnded(event, batch);
      const served = claim
        ? ` for ${await beneficiaryOf(this.sources, await preemptionAt(this.sources, claim))}`
        : '';
      const ran =
        batch.ranMs === undefined
          ? ''
          : `, having run for ${durationText(batch.ranMs / batch.count)}${batch.count > 1 ? ' on average' : ''}`;
      const error = !order && (batch.count === 1 || isLost) ? saying(event.error) : '';
      return `${who(batch, container)} ${how}${served}${handedBackBy ? ` and handed back by ${handedBackBy}` : ''}${over(batch)}${ran}${error}.${describeUsage(batch.usages, batch.count)}${whatFollowed(event, batch)}`;
    });
    // The end is logged when it is reported, which is late if the agent was away.
    const ranMs =
      usage?.runSeconds === undefined ? grant && msOf(event) - msOf(grant) : usage.runSeconds * 1000;
    joined.ranMs = ranMs === undefined || joined.ranMs === undefined ? undefined : joined.ranMs + ranMs;
    joined.causes.add(drain ?? event.cause ?? 0);
    if (usage) joined.usages.push(usage);
    if (delay) joined.delays.add(delay);
    if (grant) joined.nodes.add(grant.node);
  }

  private join(key: string, place: EventPlace, words: (batch: Batch) => string | Promise<string>): Batch {
    const batch: Batch & { fromMs: number } = this.open.get(key) ?? {
      count: 0,
      nodes: new Set(),
      spanMs: 0,
      ranMs: 0,
      usages: [],
      delays: new Set(),
      causes: new Set(),
      fromMs: msOf(place),
    };
    if (batch.count++ === 0) this.chapter.add(place, () => words(batch));
    batch.spanMs = msOf(place) - batch.fromMs;
    this.open.set(key, batch);
    return batch;
  }
}
