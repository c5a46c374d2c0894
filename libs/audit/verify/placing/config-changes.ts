import type { Configuration, ConfigurationChange, QueueConfiguration } from '#contracts';
import { type Listed, settingsOfCluster, settingsOfQueue } from './listed-settings';

const units = Object.entries({ s: 1, m: 60, h: 3600, d: 86_400 });

const textOf = (value: unknown): string =>
  typeof value === 'string' ? value : JSON.stringify(value ?? null);

/** A number may be seconds, which are shown with a unit. */
function spellingsOf(value: unknown): string[] {
  const withUnits = typeof value === 'number' ? units.map(([unit, size]) => `${value / size}${unit}`) : [];
  return [...withUnits, textOf(value)];
}

/** A whole queue is told as `weight 1, max 100%`. */
function summarizes(claim: string, settings: Listed): boolean {
  const text = `${claim}, `;
  let read = 0;
  for (const [key, value] of settings) {
    const part = spellingsOf(value)
      .map((spelling) => `${key} ${spelling}, `)
      .find((candidate) => text.startsWith(candidate, read));
    if (!part) return false;
    read += part.length;
  }
  return read === text.length;
}

const isQueue = (value: unknown): value is QueueConfiguration =>
  typeof value === 'object' && value !== null && 'queues' in value;

function tells(claim: unknown, value: unknown): boolean {
  // Early logs of format 1 give a whole queue as it is stored.
  if (isQueue(value) && typeof claim === 'string') return summarizes(claim, settingsOfQueue(value));
  return spellingsOf(value).includes(textOf(claim));
}

function* differences(prefix: string, before: Listed, after: Listed): Generator<ConfigurationChange> {
  for (const [key, to] of after) {
    const from = before.get(key);
    if (JSON.stringify(from) !== JSON.stringify(to)) yield { key: prefix + key, from, to };
  }
  for (const [key, from] of before) if (!after.has(key)) yield { key: prefix + key, from, to: null };
}

function byPath(
  queue: QueueConfiguration,
  path = 'root',
  into = new Map<string, QueueConfiguration>(),
): Map<string, QueueConfiguration> {
  into.set(path, queue);
  for (const child of queue.queues) byPath(child, `${path}.${child.name}`, into);
  return into;
}

function* trueChanges(before: Configuration, after: Configuration): Generator<ConfigurationChange> {
  yield* differences('', settingsOfCluster(before), settingsOfCluster(after));
  const [old, next] = [byPath(before.root), byPath(after.root)];
  for (const [path, queue] of old) if (!next.has(path)) yield { key: path, from: queue, to: null };
  for (const [path, queue] of next) {
    const earlier = old.get(path);
    if (!earlier) {
      yield { key: path, from: null, to: queue };
      continue;
    }
    yield* differences(`${path}.`, settingsOfQueue(earlier), settingsOfQueue(queue));
    const [from, to] = [earlier.queues.map(({ name }) => name), queue.queues.map(({ name }) => name)];
    const staying = (names: string[]): string =>
      names.filter((name) => old.has(`${path}.${name}`) && next.has(`${path}.${name}`)).join();
    if (staying(from) !== staying(to)) yield { key: `${path}.queues`, from, to };
  }
}

/** Whether `claims` lists every difference between two configurations, with its true values, and nothing else. */
export function changesBreach(
  before: Configuration,
  after: Configuration,
  claims: ConfigurationChange[],
): string | undefined {
  // A queue may have the name of one of its parent's settings, so two changes can have one key.
  const unmatched = new Map(claims.map(({ key }): [string, ConfigurationChange[]] => [key, []]));
  for (const claim of claims) unmatched.get(claim.key)!.push(claim);
  for (const { key, from, to } of trueChanges(before, after)) {
    const candidates = unmatched.get(key) ?? [];
    const at = candidates.findIndex((claim) => tells(claim.from, from) && tells(claim.to, to));
    if (at < 0) return `its list of changes ${candidates.length > 0 ? 'misstates' : 'leaves out'} ${key}`;
    candidates.splice(at, 1);
  }
  const [invented] = [...unmatched.values()].flat();
  return invented && `its list of changes has ${invented.key}, which did not change so`;
}
