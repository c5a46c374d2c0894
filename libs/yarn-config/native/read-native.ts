import { type Amounts, type WrittenAmounts, builtInConfiguration } from '#lib/contracts';
import { readAmounts } from '#lib/resources';
import { Refusal } from '#lib/wire';
import { type Draft, type QueueDraft, emptyDraft } from '../draft';
import type { Findings } from '../findings';
import { queueNameProblem } from '../queue-names';
import type { Place, Source } from '../source';
import { type Written, parseYaml } from './parse-yaml';
import { inertKeys, queueSchema, settingsSchema } from './schema';
import { SchemaReader, follow } from './schema-reader';

const settingKeys = [...Object.keys(settingsSchema.shape), 'queues', ...inertKeys.settings];
const queueKeys = [...Object.keys(queueSchema.shape), 'queues', ...inertKeys.queue];

function warnOfInert(
  entries: Map<string, Written>,
  inert: string[],
  subject: string,
  findings: Findings,
): void {
  for (const [key, { place }] of entries) {
    if (inert.includes(key)) findings.warn(place, `${subject}${key} has no effect in this version.`);
  }
}

function readQueue(written: Written, name: string, path: string, findings: Findings): QueueDraft {
  const subject = `queue ${path}: `;
  const reader = new SchemaReader(findings, subject);
  const entries = reader.entries(written, queueKeys);
  warnOfInert(entries, inertKeys.queue, subject, findings);
  if (entries.has('capacity') && entries.has('weight')) {
    reader.problem(written, 'has both capacity and weight; keep one.');
  }
  if (path === 'root.root') {
    findings.warn(written.place, `${subject}root is implied; list its children directly under queues.`);
  }
  const { capacity, weight, ...rest } = reader.values(entries, queueSchema);
  const children = entries.get('queues');
  return {
    name,
    queuesPlace: children?.place,
    settings: { ...rest, capacity: weight === undefined ? capacity : { weight } },
    queues: readQueues(children, path, findings),
  };
}

function readQueues(written: Written | undefined, parentPath: string, findings: Findings): QueueDraft[] {
  if (!written) return [];
  if (written.kind !== 'mapping') {
    const form = 'queues must map names to settings, as in {a: {weight: 2}, b: {}}.';
    findings.problem(written.place, `queue ${parentPath}: ${form}`);
    return [];
  }
  return [...written.entries].flatMap(([name, queue]) => {
    const problem = queueNameProblem(parentPath, name);
    if (problem === undefined) return readQueue(queue, name, `${parentPath}.${name}`, findings);
    findings.problem(queue.place, problem);
    return [];
  });
}

function readBound(
  written: WrittenAmounts,
  devices: string[],
  key: string,
  place: Place,
  findings: Findings,
): Amounts {
  try {
    const amounts = readAmounts(written, devices, key);
    if (Object.keys(amounts).some((kind) => kind.includes('['))) {
      findings.problem(place, `${key}: holds for every instance of a device; write gpu, not gpu[0].`);
    }
    // Reading leaves zeros out.
    const positive = Object.values(amounts).filter((amount) => amount > 0);
    if (positive.length === Object.keys(written).length) return amounts;
    findings.problem(place, `${key}: each amount must be above 0; leave a resource out to get its default.`);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    findings.problem(place, error.message);
  }
  return {};
}

/** What a native YAML file says. */
export function readNative(source: Source, findings: Findings): Draft {
  const draft = emptyDraft();
  const document = parseYaml(source, findings);
  if (!document) return draft;

  const reader = new SchemaReader(findings, '');
  const entries = reader.entries(document, settingKeys);
  warnOfInert(entries, inertKeys.settings, '', findings);
  const { allocation = {}, workflowPriorities, ...rest } = reader.values(entries, settingsSchema);
  const placeOf = (...path: PropertyKey[]): Place => follow(document, path).place;

  const devices = rest.devices ?? builtInConfiguration.devices;
  const bounds = Object.entries(allocation).map(([bound, written]): [string, Amounts] => {
    const [key, place] = [`allocation.${bound}`, placeOf('allocation', bound)];
    const amounts = readBound(written, devices, key, place, findings);
    for (const kind of Object.keys(amounts)) draft.places.set(`${key}.${kind}`, place);
    return [bound, amounts];
  });
  draft.settings = {
    ...rest,
    allocation: Object.fromEntries(bounds),
    workflowPriorities: workflowPriorities?.map((mapping, index) => ({
      ...mapping,
      place: placeOf('workflowPriorities', index),
    })),
  };
  draft.root.queuesPlace = entries.get('queues')?.place;
  draft.root.queues = readQueues(entries.get('queues'), 'root', findings);
  return draft;
}
