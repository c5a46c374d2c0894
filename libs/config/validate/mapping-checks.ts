import type { Configuration } from '#contracts';
import { queueNamePattern, quote } from '#contracts/wire';
import { type QueueSettings, parentPathOf } from '#core/queues/tree';
import type { ConfigurationDraft } from '../draft';
import type { Findings } from './findings';

const variables = ['%user', '%primary_group', '%secondary_group', '%application', '%specified'];
const variablePattern = new RegExp(variables.join('|'), 'g');

/** Queues by full path and by last segment. */
type Directory = Map<string, QueueSettings[]>;

function directoryOf(queues: QueueSettings[]): Directory {
  const directory: Directory = new Map();
  for (const queue of queues) {
    for (const key of new Set([queue.path, queue.written.name])) {
      if (directory.has(key)) directory.get(key)!.push(queue);
      else directory.set(key, [queue]);
    }
  }
  return directory;
}

/** The first segment may be a unique last one. */
function fullPath(directory: Directory, name: string): string {
  const [first = '', ...rest] = name.split('.');
  if (first === 'root') return name;
  const named = directory.get(first);
  return [named?.length === 1 ? named[0]!.path : `root.${first}`, ...rest].join('.');
}

function canBeCreated(directory: Directory, path: string): boolean {
  let above = parentPathOf(path);
  while (!directory.has(above)) above = parentPathOf(above);
  const missing = path.slice(above.length + 1).split('.');
  return (
    directory.get(above)![0]!.written.autoCreate !== undefined &&
    missing.every((name) => queueNamePattern.test(name))
  );
}

function leafProblem(directory: Directory, name: string): string | undefined {
  if ((directory.get(name)?.length ?? 0) > 1) return 'is the name of several queues; give the full path';
  const path = fullPath(directory, name);
  const [queue] = directory.get(path) ?? [];
  if (queue) return queue.leaf ? undefined : 'is a parent and holds no apps; name a leaf';
  return canBeCreated(directory, path) ? undefined : 'is no queue; declare it, or give its parent autoCreate';
}

/** Of a target with variables, only the segments before the first can be checked. */
function parentProblem(directory: Directory, target: string): string | undefined {
  const known = parentPathOf(target.slice(0, target.search(variablePattern)));
  if (known === '') return undefined;
  const path = fullPath(directory, known);
  const [queue] = directory.get(path) ?? [];
  if (queue ? !queue.leaf : canBeCreated(directory, path)) return undefined;
  return `finds no queue, since ${quote(known)} is no parent; declare it with queues or autoCreate`;
}

export function checkMappings(
  { mappings }: Configuration,
  queues: QueueSettings[],
  places: ConfigurationDraft['places'],
  findings: Findings,
): void {
  const directory = directoryOf(queues);
  for (const [index, { queue: target }] of mappings.entries()) {
    if (target === undefined) continue;
    const report = (severity: 'problem' | 'warn', problem: string | undefined): void => {
      const place = places.get(`mappings.${index}`) ?? places.get('mappings');
      if (problem) findings[severity](place, `mapping ${index + 1}: ${quote(target)} ${problem}.`);
    };
    // The name of a declared queue may have a percent sign.
    const open = target
      .split('.')
      .filter((step) => !directory.has(step))
      .join('.');
    const [unknown] = /%\w*/.exec(open.replace(variablePattern, '')) ?? [];
    if (unknown) report('problem', `has the unknown variable ${quote(unknown)}; use ${variables.join(', ')}`);
    else if (open.includes('%')) report('warn', parentProblem(directory, target));
    // YARN's rules fall back on the default queue whether or not there is one.
    else report(/^(root\.)?default$/.test(target) ? 'warn' : 'problem', leafProblem(directory, target));
  }
}
