import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { decodeFile } from '#config/text-file/decode-file';
import { Refusal } from '#contracts/wire';
import { accountOf } from '#core/cluster/accounts';
import { entitlementOf } from '#core/cluster/entitlement';
import { mayUsePartition } from '#core/queues/tree';
import { Allot } from './allot';
import { type Verdict, compareAllocations } from './fair-files';
import type { YarnShare, Yarn } from './protocol';

/** Each partition gets one node of this size, so that absolute capacities are parts of something. */
export const size = { memory: 4_194_304, vcores: 1000 };
/** Above the errors of 32-bit floats, and of rounding to whole MiB. */
const tolerance = 1e-5;

const isAllocations = (bytes: Buffer): boolean => decodeFile(bytes).includes('<allocations');

function loadAllot(name: string, bytes: Buffer): Allot | Refusal {
  try {
    return new Allot([{ name, text: decodeFile(bytes) }], []);
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

export function differencesIn({ state }: Allot, shares: YarnShare[]): string[] {
  const paths = new Set(shares.map(({ queue }) => queue));
  const extra = [...state.queues.keys()].filter((path) => !paths.has(path));
  const differing = shares.flatMap((share) => {
    // YARN runs a reservable queue as a parent, with one child for the apps that have booked nothing.
    if (
      state.queues.get(share.queue.replace(/\.[^.]+-default$/, ''))?.settings.written.reservable &&
      !state.queues.has(share.queue)
    )
      return [];
    const [queue, partition] = [state.queues.get(share.queue), state.partitions.get(share.partition)!];
    if (!queue) return `only YARN has ${share.queue}`;
    if ((queue.settings.leaf && !queue.settings.written.reservable) !== share.leaf)
      return `${share.queue} is a leaf on one side only`;
    const entitlement = entitlementOf(accountOf(partition, queue));
    const own = {
      ...entitlement,
      maxCapacity: mayUsePartition(queue.settings, share.partition) ? entitlement.maxCapacity : 0,
    };
    return (['capacity', 'maxCapacity'] as const)
      .filter((field) => Math.abs(own[field] - share[field]) > tolerance)
      .map(
        (field) =>
          `${share.queue} in "${share.partition}": ${field} is ${share[field]} in YARN, ${own[field]} in Allot`,
      );
  });
  return [...extra.map((path) => `only Allot has ${path}`), ...differing];
}

async function compareFile(yarn: Yarn, name: string, bytes: Buffer): Promise<Verdict> {
  const allot = loadAllot(name, bytes);
  if (isAllocations(bytes)) return compareAllocations(yarn, allot, bytes);
  const queues = allot instanceof Refusal ? [] : [...allot.state.queues.values()];
  const names = [
    ...new Set(queues.flatMap(({ settings }) => Object.keys(settings.written.partitions ?? {}))),
  ];
  const { refused } = await yarn('load', {
    scheduler: 'capacity',
    files: [{ name: 'capacity-scheduler.xml', bytes: bytes.toString('base64') }],
    labels: names.map((label) => ({ name: label, shared: false })),
    prompt: false,
  });
  if (allot instanceof Refusal) {
    if (refused) return { same: true, text: `both refuse it; YARN: ${refused}` };
    const departure = /root\.capacity/.test(allot.message) && !allot.message.includes('\n');
    return {
      same: departure,
      text: `only Allot refuses it${departure ? ', on purpose' : ''}: ${allot.message}`,
    };
  }
  if (refused) return { same: false, text: `only YARN refuses it: ${refused}` };
  for (const [node, partition] of ['', ...names].entries()) {
    allot.addNode({ node, partition, ...size });
    await yarn('addNode', { node, partition, ...size });
  }
  const differences = differencesIn(allot, await yarn('queues', {}));
  const text = differences.join('\n  ') || `same ${queues.length} queues in ${names.length + 1} partition(s)`;
  return { same: differences.length === 0, text };
}

/** Gives each capacity-scheduler or allocation file of a folder to both. True if they agree on all. */
export async function compareFiles(yarn: Yarn, folder: string): Promise<boolean> {
  const files = readdirSync(folder)
    .filter((name) => /\.xml$/i.test(name))
    .map((name) => ({ name, bytes: readFileSync(join(folder, name)) }))
    .filter(({ bytes }) => isAllocations(bytes) || decodeFile(bytes).includes('yarn.scheduler.capacity.'));
  if (files.length === 0)
    throw new Error(`${folder} has no .xml file with yarn.scheduler.capacity properties or <allocations>.`);
  let agreed = 0;
  for (const { name, bytes } of files) {
    const { same, text } = await compareFile(yarn, name, bytes);
    console.log(`${same ? 'ok     ' : 'DIFFERS'} ${name}: ${text}`);
    agreed += Number(same);
  }
  console.log(`${agreed} of ${files.length} files agree`);
  return agreed === files.length;
}
