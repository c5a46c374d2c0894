import { type TaskRecord, countIndexes } from '#contracts';
import type { Task } from './entities';

/** One size of ask for devices. `weight` is how many containers asked for it, with older ones counting less. */
export type SeenAsk = Pick<TaskRecord, 'resources' | 'devices' | 'attributes'> & { weight: number };

export interface MixFacts {
  seen: number;
  tally: [key: string, ask: SeenAsk][];
  common: readonly SeenAsk[];
}

export const mixLimits = {
  /** One huge task must not make all others look rare. */
  weightPerTask: 64,
  common: 128,
  /** How many sizes each `step` keeps in the tally. Until the next, the tally grows by at most `stepAsks`. */
  kept: 512,
  stepAsks: 4096,
  halfLifeAsks: 16_384,
  /** A larger ask is not learnt, since the tally keeps it after its app has gone. */
  keyLength: 1024,
};

/** The workload mix: which sizes of device ask are common. `UsablePolicy` keeps devices usable for these. */
export class AskMix {
  /**
   * The most frequent first. Only `step` replaces it, so that node scores computed from it can be cached until
   * then.
   */
  common: readonly SeenAsk[];
  private seen: number;
  private tally: Map<string, SeenAsk>;

  constructor({ seen, tally, common }: MixFacts = { seen: 0, tally: [], common: [] }) {
    this.seen = seen;
    this.tally = new Map(tally);
    this.common = common;
  }

  get facts(): MixFacts {
    return { seen: this.seen, tally: [...this.tally], common: this.common };
  }

  /** Records that a task asks for `containers` more containers. */
  learn({ shape, record }: Pick<Task, 'shape' | 'record'>, containers = countIndexes(record)): void {
    if (shape.devices.length === 0 || containers <= 0) return;
    const { resources, devices, attributes } = record;
    const key = shape.key + JSON.stringify(attributes ?? {});
    if (key.length > mixLimits.keyLength) return;
    const weight = (this.tally.get(key)?.weight ?? 0) + Math.min(containers, mixLimits.weightPerTask);
    this.tally.set(key, { resources, devices, attributes, weight });
    const seen = ++this.seen;
    if (seen % mixLimits.stepAsks === 0 || Number.isInteger(Math.log2(seen))) this.step();
  }

  keepOnly(keeps: (ask: SeenAsk) => boolean): void {
    this.tally = new Map([...this.tally].filter(([, ask]) => keeps(ask)));
    this.common = this.common.filter(keeps);
  }

  private step(): void {
    const kept = [...this.tally].sort(([, a], [, b]) => b.weight - a.weight).slice(0, mixLimits.kept);
    this.common = kept.slice(0, mixLimits.common).map(([, ask]) => ask);
    this.tally = new Map(kept);
    if (this.seen % mixLimits.halfLifeAsks !== 0) return;
    for (const [key, ask] of kept) {
      if (ask.weight > 1) this.tally.set(key, { ...ask, weight: Math.floor(ask.weight / 2) });
      else this.tally.delete(key);
    }
  }
}
