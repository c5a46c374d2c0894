import { type ResourceSums, sumsOf } from '#audit/verify/arithmetic/resource-sums';
import type { Configuration, TaskRecord } from '#contracts';
import { type AppEntry, type ContainerEntry, type Ledger, isUnder, partitionOf } from '../ledger';
import { totalOf } from '../rules/queue-max';
import { Shares, byName } from './shares';
import { type Waits, keyOf } from './waits';

/** A task that wants containers. */
export interface Ask {
  key: string;
  app: string;
  task: string;
  entry: AppEntry;
  record: TaskRecord;
  /** Priority, submission and place in its app, lowest first. */
  rank: [number, number, number];
  /** How many containers start together. */
  copies: number;
  /** What they need in all. */
  whole: ResourceSums;
}

/** The default partition at one position of the log. It caches, so make a new one after each event. */
export class Situation {
  readonly config: Configuration;
  private readonly known = new Map<string, unknown>();

  constructor(
    readonly ledger: Ledger,
    readonly waits: Waits,
    readonly nowMs: number,
  ) {
    this.config = ledger.config;
  }

  get shares(): Shares {
    return (this.waits.shares ??= new Shares(this.config, byName([totalOf(this.ledger, '')])));
  }

  get containers(): ContainerEntry[] {
    return this.once('containers', () =>
      this.ledger.containers().filter(({ node: id }) => {
        const node = this.ledger.nodes.get(id);
        return node && partitionOf(node) === '';
      }),
    );
  }

  /** Whether all nodes are in the default partition. Fair orders and limits compare shares of the whole cluster. */
  get isOnePartition(): boolean {
    return [...this.ledger.nodes.values()].every((node) => partitionOf(node) === '');
  }

  /** Whether held room may be counting as used, as in YARN. The rules do not follow that arithmetic. */
  get countsHolds(): boolean {
    return this.waits.countedHolds.size > 0;
  }

  /** Of admitted apps, in any partition, though their master or `maxRunning` may keep them from asking. */
  get wanting(): Ask[] {
    return this.once('wanting', () =>
      [...this.waits.apps.keys()].flatMap((app) => {
        const { gate, tasks } = this.ledger.apps.get(app)!;
        return gate
          ? []
          : [...tasks.keys()].map((task) => this.askOf({ app, task })).filter(({ copies }) => copies > 0);
      }),
    );
  }

  /** The asks for the default partition. */
  get asks(): Ask[] {
    const running = (app: string, task: string): number =>
      this.ledger.containers().filter((one) => one.app === app && one.task === task).length;
    const hasMaster = ({ app, task, entry: { master } }: Ask): boolean =>
      master === undefined || master === task || running(app, master) > 0;
    const isEarly = ({ app }: Ask): boolean =>
      this.ledger.bookings.byId.get(this.ledger.bookings.ofApp.get(app) ?? '')?.started === false;
    return this.once('asks', () =>
      this.wanting.filter(
        (ask) =>
          !ask.record.partition &&
          !ask.entry.paused &&
          hasMaster(ask) &&
          !isEarly(ask) &&
          (ask.record.maxRunning === undefined || running(ask.app, ask.task) < ask.record.maxRunning),
      ),
    );
  }

  askOf({ app, task }: { app: string; task: string }): Ask {
    const key = keyOf({ app, task });
    return this.once(`ask ${key}`, (): Ask => {
      const entry = this.ledger.apps.get(app)!;
      const [record, { priority, seq }] = [entry.tasks.get(task)!, this.waits.apps.get(app)!];
      const wanted = this.ledger.wanted({ app, task }, record.count);
      const copies = record.gang ? wanted : Math.min(1, wanted);
      const whole = byName([
        new Map([...sumsOf(record.resources)].map(([name, one]) => [name, one * copies])),
      ]);
      const rank: Ask['rank'] = [-priority, seq, [...entry.tasks.keys()].indexOf(task)];
      return { key, app, task, entry, record, rank, copies, whole };
    });
  }

  queueOf({ app }: { app: string }): string {
    return this.ledger.apps.get(app)!.queue;
  }

  usedBy(queue: string, user?: string): ResourceSums {
    const counts = (container: ContainerEntry): boolean =>
      isUnder(this.queueOf(container), queue) &&
      (user === undefined || this.ledger.apps.get(container.app)!.user === user);
    return this.once(`used ${queue} ${user}`, () =>
      byName(this.containers.filter(counts).map(({ taken }) => taken)),
    );
  }

  /** Whether it has waited for `holds.strictAfter`, and for `more` seconds. */
  hasWaited({ key }: Ask, more = 0): boolean {
    const seconds = Math.max(more, this.config.holds.strictAfter ?? 0);
    return this.waits.sinceMs.get(key)! + seconds * 1000 <= this.nowMs;
  }

  once<Value>(key: string, work: () => Value): Value {
    if (!this.known.has(key)) this.known.set(key, work());
    return this.known.get(key) as Value;
  }
}
