import { LRUCache } from 'lru-cache';
import type { ConfigurationChange } from '#contracts';
import { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { scaleOf } from '#core/resources/kinds';
import { isWholeQueue, mappingChangedBy } from '../setting-names';
import type { Sources } from './sources';
import { clipped } from './wording';

/** Fractions of a partition. */
export interface ShareFractions {
  capacity: number;
  max: number;
}

/** Empty clusters under past configurations, so that stories ask the real rules what each version meant. */
export class Versions {
  private readonly clusters = new LRUCache<number, Cluster>({ max: 32 });

  constructor(private readonly sources: Sources) {}

  async under(version: number): Promise<Cluster> {
    let cluster = this.clusters.get(version);
    if (!cluster) {
      this.clusters.set(version, (cluster = new Cluster()));
      const seq = this.sources.history.present.versions[version - 1] ?? 0;
      const applied = (await this.sources.history.eventsAt([seq])).get(seq);
      if (applied?.type === 'config.applied') evolve(cluster, { ...applied, version: 1 }, 0);
    }
    return cluster;
  }

  /** Of the default partition's memory. A share that is written as an amount is set against its present size. */
  async sharesOf(version: number, path: string): Promise<ShareFractions | undefined> {
    const { queues, divider } = await this.under(version);
    const { partitions, kinds } = this.sources.history.present;
    const total = partitions.get('')!.total[0]! / scaleOf(kinds.list[0]!);
    const queue = queues.get(path);
    const part = queue && divider.fractionsOf('', { kind: 'memory', total })[queue.settings.ordinal]!;
    return part && { capacity: part.capacity.toNumber(), max: part.max.toNumber() };
  }
}

function shown(value: unknown): string {
  return clipped(typeof value === 'string' ? value : JSON.stringify(value));
}

/** A phrase for one change, to follow the name of whoever made it. */
export function describeChange(change: ConfigurationChange): string {
  const { key, from, to } = change;
  if (from === null && isWholeQueue(change)) return `added ${key} (${shown(to)})`;
  const mapped = mappingChangedBy(change);
  const what = mapped ? `the priority of workflow ${mapped.workflow} on ${mapped.queue}` : key;
  if (from === null) return `set ${what} to ${shown(to)}`;
  return to === null
    ? `removed ${what} (it was ${shown(from)})`
    : `changed ${what} from ${shown(from)} to ${shown(to)}`;
}
