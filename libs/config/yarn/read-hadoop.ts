import type { ConfigurationDraft } from '../draft';
import type { Findings } from '../validate/findings';
import { readCapacity } from './capacity/read-capacity';
import { readFair } from './fair/read-fair';
import { readFifo } from './fifo';
import type { XmlFile } from './parse-xml';
import { type Form, type Properties, capacityPrefix } from './properties';
import { readSite } from './site';
import { warnOfUnread } from './unread';

const schedulers = ['CapacityScheduler', 'FairScheduler', 'FifoScheduler'] as const;
export type Scheduler = (typeof schedulers)[number];

const className = 'yarn.resourcemanager.scheduler.class';
const schedulerClass: Form<Scheduler> = {
  expected: `the class of one of ${schedulers.join(', ')}`,
  parse: (text) => schedulers.find((name) => text.toLowerCase().endsWith(name.toLowerCase())),
};

export function namedScheduler(properties: Properties): Scheduler | undefined {
  return properties.read(className, schedulerClass);
}

/** The one that yarn-site.xml names, or else the one whose file was given. */
function chooseScheduler(
  properties: Properties,
  allocations: XmlFile | undefined,
  findings: Findings,
): Scheduler {
  const named = namedScheduler(properties);
  const chosen = named ?? (allocations ? 'FairScheduler' : 'CapacityScheduler');
  const queuePlaces = {
    FairScheduler: allocations?.placeAt(allocations.root.start),
    CapacityScheduler: properties.placeOf(`${capacityPrefix}root.queues`),
  };
  for (const [owner, place] of Object.entries(queuePlaces)) {
    if (!place || owner === chosen) continue;
    const { file, line } = named ? properties.placeOf(className)! : queuePlaces.FairScheduler!;
    const wayOut = named ? `leave this file out, or change ${className}` : 'pass only one of the two';
    findings.problem(place, `has queues for ${owner}, but ${file}:${line} chooses ${chosen}; ${wayOut}.`);
  }
  return chosen;
}

/** What Hadoop's files say, with YARN's defaults for what they leave out. */
export function readHadoop(
  properties: Properties,
  allocations: XmlFile | undefined,
  findings: Findings,
): ConfigurationDraft {
  const places: ConfigurationDraft['places'] = new Map();
  const scheduler = chooseScheduler(properties, allocations, findings);
  const site = readSite(properties, places, findings, scheduler === 'FairScheduler' ? 0 : 1);
  const noQueues = { paths: new Set<string>(), keys: new Set<string>() };
  const { settings, root, known } =
    scheduler === 'CapacityScheduler'
      ? readCapacity(properties, site, findings)
      : {
          ...(scheduler === 'FairScheduler'
            ? readFair({ properties, site, places, findings }, allocations)
            : readFifo(site)),
          known: noQueues,
        };
  warnOfUnread(properties, known, findings);
  return { settings: { ...site.settings, ...settings }, places, root };
}
