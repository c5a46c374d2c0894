import { type QueueMapping, type TaskRecord, countIndexes } from '#contracts';
import { keysByDefault } from '#core/resources/amounts/by-default';
import { formatAmounts } from '#core/resources/amounts/format-amounts';
import type { ChapterBuilder } from './chapter';
import type { Logged, Sources } from './sources';
import { counted, durationText, listed, saying } from './wording';

type Submitted = Logged<'app.submitted'>;

const maxNamed = 10;

function afterWhich(noun: string, names: string[] | undefined): string {
  if (!names) return '';
  const more = names.length > maxNamed ? [`${names.length - maxNamed} more`] : [];
  return ` after ${noun}${names.length > 1 ? 's' : ''} ${listed([...names.slice(0, maxNamed), ...more])}`;
}

function byDefaultOf(record: TaskRecord): string {
  const given = keysByDefault(record);
  if (record.runtimeByDefault) given.push(`a maxRuntime of ${durationText(record.maxRuntime! * 1000)}`);
  return given.length > 0 ? ` (${listed(given)} from its queue)` : '';
}

export function askOf(record: TaskRecord): string {
  const { count, indexes, resources, gang, after } = record;
  return `${gang ? 'a gang of ' : ''}${counted(countIndexes({ count, indexes }), 'container')} of ${formatAmounts(resources)}${byDefaultOf(record)}${afterWhich('task', after)}`;
}

function describeMapping({ user, group, appName, queue }: QueueMapping): string {
  const conditions = Object.entries({ user, group, 'app name': appName })
    .filter(([, value]) => value !== undefined)
    .map((entry) => entry.join(' '));
  return `${listed(conditions) || 'any app'} to ${queue}`;
}

async function whyQueue(sources: Sources, event: Submitted): Promise<string> {
  const { mapping, askedQueue, queue, configVersion, reservation } = event;
  if (mapping !== undefined) {
    const rule = (await sources.version(configVersion))!.config.mappings[mapping]!;
    const asked = askedQueue === undefined ? '' : `; it had asked for ${askedQueue}`;
    return `Mapping ${mapping + 1} (${describeMapping(rule)}) put it in ${queue}${asked}.`;
  }
  if (reservation !== undefined) return `It went to ${queue}, the queue of its reservation ${reservation}.`;
  if (askedQueue !== undefined) return `It went to ${queue}, as asked.`;
  return `It went to ${queue}, since it named no queue and no mapping chose one.`;
}

function whyPriority({ priority, priorityRule: rule, askedPriority, workflow, by }: Submitted): string {
  const capped = rule.capped ? ', lowered to maxPriority' : '';
  if (rule.rule === 'workflow') {
    const asked = askedPriority === undefined ? '' : `; it had asked for ${askedPriority}`;
    return `Its priority was ${priority}, by the mapping of workflow ${workflow} on ${rule.queue}${capped}${asked}.`;
  }
  const source = {
    asked: rule.capped ? `from the ${askedPriority} that it asked for` : 'as asked',
    'acl-default': `the default for ${by} in the queue's priorityAcl`,
    'queue-default': "the queue's default",
  };
  return `Its priority was ${priority}, ${source[rule.rule]}${capped}.`;
}

async function underWhich(sources: Sources, version: number): Promise<string> {
  const applied = await sources.version(version);
  if (!applied) return 'The built-in configuration was in force.';
  return `Configuration version ${version} was in force, which ${applied.by} applied at ${applied.at} (position ${applied.seq})${saying(applied.comment)}.`;
}

/** Who submitted an app, and what chose its queue and priority. */
export function describeOrigin(sources: Sources, chapter: ChapterBuilder, event: Submitted): void {
  const { by, app, name, master, tasks, lifetime } = event;
  const asks = [...(master ? [master] : []), ...tasks].map((task) => `${askOf(task)} (task "${task.name}")`);
  const named = name === undefined ? '' : ` (${JSON.stringify(name)})`;
  const limit = lifetime === undefined ? '' : `, with a lifetime of ${durationText(lifetime * 1000)}`;
  chapter.add(
    event,
    `User ${by} submitted app ${app}${named}${afterWhich('app', event.after)}, asking for ${listed(asks) || 'nothing yet'}${limit}.`,
  );
  chapter.add(event, () => underWhich(sources, event.configVersion));
  chapter.add(event, () => whyQueue(sources, event));
  chapter.add(event, whyPriority(event));
}
