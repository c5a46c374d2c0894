import { isDeepStrictEqual } from 'node:util';
import { printYaml } from '#config/native/print-yaml';
import { type Translation, translate } from '#config/translate';
import type { ConfigurationFile } from '#contracts';
import { Refusal } from '#contracts/wire';
import { Allot } from '../allot';
import { amountPairsOf, describeAmount, isWithinRounding } from '../fair-shares';
import { differencesIn, size } from '../files';
import type { SchedulerKind, Yarn, YarnSettings } from '../protocol';
import { Random } from '../random';
import { type Finding, departureOf } from './departures';
import type { Original } from './originals';
import { compareSettings } from './settings';
import { hadoopFile, vary } from './vary';

const users = ['ann', 'bo', 'cy.lee'];
const siteOf = (scheduler: SchedulerKind): string =>
  hadoopFile([
    ['yarn.acl.enable', 'true'],
    ['yarn.resourcemanager.scheduler.monitor.enable', String(scheduler === 'capacity')],
    ['yarn.resourcemanager.monitor.capacity.preemption.intra-queue-preemption.enabled', 'true'],
    ['yarn.cluster.max-application-priority', '10'],
    ['hadoop.user.group.static.mapping.overrides', 'ann=staff;bo=ops,staff;cy.lee=staff'],
  ]);

interface Outcome {
  verdict: 'both load' | 'both refuse' | 'only Allot refuses' | 'only YARN refuses';
  findings: Finding[];
  warnings: string[];
  compared: number;
}

function translated(files: ConfigurationFile[]): Translation | Refusal {
  try {
    return translate(files);
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

function roundTripOf({ config }: Translation): string[] {
  const again = translated([{ name: 'allot.yaml', text: printYaml(config) }]);
  if (again instanceof Refusal) return [`its import is refused: ${again.message}`];
  return isDeepStrictEqual(again.config, config) ? [] : ['its import reads back differently'];
}

/** Shares are left to the command `shares`, since YARN's search for them is coarse with extreme weights. */
async function fairDifferences(yarn: Yarn, { state }: Allot): Promise<string[]> {
  const shares = await yarn('fairShares', {});
  const extra = [...state.queues.keys()].filter((path) => !shares.some(({ queue }) => queue === path));
  const differing = shares.flatMap((share) => {
    const settings = state.queues.get(share.queue)?.settings;
    if (!settings) return `only YARN has ${share.queue}`;
    if ((settings.leaf && !settings.written.reservable) !== share.leaf)
      return `${share.queue} is a leaf on one side only`;
    return amountPairsOf(state, share)
      .filter(
        (amount) =>
          (amount.name === 'max' || (amount.name === 'min' && settings.parent)) && !isWithinRounding(amount),
      )
      .map(describeAmount);
  });
  return [...extra.map((path) => `only Allot has ${path}`), ...differing];
}

/** YARN keeps a maximum even in a label that the queue may not use. */
async function capacityDifferences(yarn: Yarn, allot: Allot, { queues }: YarnSettings): Promise<string[]> {
  const shares = (await yarn('queues', {})).map((share) => {
    const labels = ['', ...(queues[share.queue]!.labels as string[])];
    return labels.includes('*') || labels.includes(share.partition) ? share : { ...share, maxCapacity: 0 };
  });
  return differencesIn(allot, shares);
}

async function compareText(yarn: Yarn, scheduler: SchedulerKind, text: string): Promise<Outcome> {
  const files = [
    { name: 'yarn-site.xml', text: siteOf(scheduler) },
    { name: `${scheduler}-scheduler.xml`, text },
  ];
  const labels = [...new Set(text.match(/(?<=accessible-node-labels\.)[\w-]+(?=\.)/g))];
  const { refused } = await yarn('load', {
    scheduler,
    files: files.map(({ name, text }) => ({ name, bytes: Buffer.from(text).toString('base64') })),
    labels: labels.map((name) => ({ name, shared: false })),
    prompt: false,
  });
  const translation = translated(files);
  if (translation instanceof Refusal) {
    const findings = refused
      ? []
      : translation.message.split('\n').map((text) => ({ kind: 'refusal' as const, text }));
    return { verdict: refused ? 'both refuse' : 'only Allot refuses', findings, warnings: [], compared: 0 };
  }
  const { warnings } = translation;
  if (refused)
    return {
      verdict: 'only YARN refuses',
      findings: [{ kind: 'leniency', text: refused }],
      warnings,
      compared: 0,
    };
  const allot = new Allot(files, []);
  for (const [node, partition] of ['', ...labels].entries()) {
    allot.addNode({ node, partition, ...size });
    await yarn('addNode', { node, partition, ...size });
  }
  const settings = await yarn('settings', { users });
  const shares =
    scheduler === 'fair'
      ? await fairDifferences(yarn, allot)
      : await capacityDifferences(yarn, allot, settings);
  const { differences, compared } = compareSettings(scheduler, allot.state, settings);
  const untrue = warnings.filter((warning) => warning.includes('YARN would refuse that'));
  const findings = [...shares, ...differences, ...roundTripOf(translation), ...untrue].map((text) => ({
    kind: 'value' as const,
    text,
  }));
  return { verdict: 'both load', findings, warnings, compared };
}

/** Gives variations of the files to both. True if a listed departure explains every difference. */
export async function compareVariations(
  yarn: Yarn,
  originals: Original[],
  first: number,
  count: number,
): Promise<boolean> {
  const tally = new Map<string, number>();
  const add = (name: string, amount = 1): void => void tally.set(name, (tally.get(name) ?? 0) + amount);
  let failed = 0;
  for (let seed = first; seed < first + count; seed++) {
    const random = new Random(`variation ${seed}`);
    const original = random.pick(originals);
    const { text, changes } = vary(random, original);
    const scheduler = 'properties' in original ? 'capacity' : 'fair';
    const { verdict, findings, warnings, compared } = await compareText(yarn, scheduler, text);
    const departures = findings.map((finding) => departureOf({ ...finding, warnings, findings, file: text }));
    add(verdict);
    add('settings compared', compared);
    for (const name of new Set(departures)) if (name) add(`departure: ${name}`);
    const unlisted = findings.filter((_, place) => !departures[place]);
    if (unlisted.length === 0) continue;
    failed++;
    console.log(`DIFFERS seed ${seed}, ${original.name}, ${changes.join('; ')}: ${verdict}`);
    for (const finding of unlisted) console.log(`  ${finding.text.replace(/\s/g, ' ')}`);
  }
  for (const [name, amount] of [...tally].sort()) console.log(`${String(amount).padStart(7)} ${name}`);
  console.log(`${failed} of ${count} variations differ in a way that is not listed`);
  return failed === 0;
}
