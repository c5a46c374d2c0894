import { type TaskRecord, countIndexes } from '#contracts';
import { type ReadonlyVector, memoryKind, vcoresKind } from '#core/resources/vector';
import type { AppSubmission, Container } from './entities';

// What the state takes of the heap, in bytes. The estimates include the scheduler's indexes.

export const containerBytes = 400;
/** With its first task. It takes 2,500 if others ask for the same, and 5,000 if it needs a search of its own. */
const appBytes = 3800;
export const furtherTaskBytes = 4000;
/** A size other than memory and vcores is compiled, and a pinned instance has objects of its own. */
const resourceKeyBytes = 600;
const dependencyBytes = 300;

/** Two bytes a character, and a copy in the key of an index. */
export const textBytes = (text: string | undefined): number =>
  text === undefined ? 0 : 64 + 4 * text.length;

function listBytes(texts: string | readonly string[] | undefined): number {
  if (typeof texts !== 'object') return textBytes(texts);
  return texts.reduce((sum, text) => sum + textBytes(text), 0);
}

export function bytesOfApp({
  app,
  name,
  askedQueue,
  tags,
  after,
}: Pick<AppSubmission, 'app' | 'name' | 'askedQueue' | 'tags' | 'after'>): number {
  const dependencies = after ? listBytes(after) + after.length * dependencyBytes : 0;
  return appBytes + dependencies + textBytes(app) + textBytes(name) + textBytes(askedQueue) + listBytes(tags);
}

/** What a task takes beyond the fixed amount. */
export function bytesOfTask({
  name,
  resources,
  nodes,
  racks,
  avoid,
  attributes,
  after,
  indexes,
}: TaskRecord): number {
  let bytes = textBytes(name) + listBytes(nodes) + listBytes(racks) + listBytes(avoid) + listBytes(after);
  if (indexes) bytes += 8 * indexes.length;
  for (const key in resources)
    if (key !== 'memory' && key !== 'vcores') bytes += resourceKeyBytes + textBytes(key);
  for (const key in attributes) bytes += textBytes(key) + listBytes(attributes[key]);
  return bytes;
}

export function bytesOfEnded({ error }: Container): number {
  return containerBytes + textBytes(error);
}

/** The sums over all users. */
export class Footprint {
  /** Apps that have not closed, with their tasks. */
  appBytes = 0;
  liveContainers = 0;
  /** Closed apps and ended containers that are still in memory. */
  endedBytes = 0;
  /** What has been retired since the journals last let go of it. No decision depends on this. */
  unsweptBytes = 0;

  get liveBytes(): number {
    return this.appBytes + this.liveContainers * containerBytes;
  }
}

/** How many containers are asked for, by the power of two of their memory and of their vcores. */
export class AskedSizes {
  constructor(private readonly counts: [memory: number[], vcores: number[]] = [[], []]) {}

  copy(): AskedSizes {
    return new AskedSizes([[...this.counts[0]], [...this.counts[1]]]);
  }

  add(record: TaskRecord, size: ReadonlyVector, sign: 1 | -1): void {
    const count = countIndexes(record);
    for (let kind = memoryKind; kind <= vcoresKind; kind++) {
      const [counts, bits] = [this.counts[kind]!, 32 - Math.clz32(Math.min(size[kind]!, 2 ** 31))];
      while (counts.length <= bits) counts.push(0);
      counts[bits]! += sign * Math.min(count, record.maxRunning ?? count);
    }
  }

  /** An upper bound on how many of them could run at once on `total`: as if the smallest went first. */
  mostAtOnce(total: ReadonlyVector, memoryOnly: boolean): number {
    const byMemory = this.mostIn(memoryKind, total[memoryKind]!);
    return memoryOnly ? byMemory : Math.min(byMemory, this.mostIn(vcoresKind, total[vcoresKind]!));
  }

  private mostIn(kind: number, units: number): number {
    return this.counts[kind]!.reduce((most, count, bits) => {
      if (bits === 0) return count;
      const fitting = Math.min(count, Math.floor(units / 2 ** (bits - 1)));
      units -= fitting * 2 ** (bits - 1);
      return most + fitting;
    }, 0);
  }
}
