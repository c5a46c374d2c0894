import { createHash } from 'node:crypto';
import type { ConfigurationChange } from '#contracts';
import { parentPathOf } from '#core/queues/tree';

/** Free text may be too long for a key of the index, or hold what Postgres refuses, so it goes by its hash. */
export function indexName(text: string): string {
  return /^[ -~]{1,256}$/.test(text) && !text.startsWith('#')
    ? text
    : `#${createHash('sha256').update(JSON.stringify(text)).digest('base64')}`;
}

/** A queue that comes or goes is one change, under its path, with a summary of its settings as the value. */
export function isWholeQueue({ key, from, to }: ConfigurationChange): boolean {
  const summary = from === null ? to : to === null ? from : undefined;
  return (
    key.startsWith('root.') && typeof summary === 'string' && /(^|, )(capacity|weight)\S* /.test(summary)
  );
}

export function mappingChangedBy({
  key,
}: ConfigurationChange): { workflow: string; queue: string } | undefined {
  const [, workflow, queue] = /^workflowPriorities\.(.*)@([^@]*)$/s.exec(key) ?? [];
  return workflow === undefined ? undefined : { workflow, queue: queue! };
}

/** Stands for every setting that divides a queue's guarantee among its children. */
export const sharesUnder = (parent: string): string => `shares under ${parent}`;
/** Stands for the arrival or removal of a queue, which sets all that is written in it. */
export const wholeQueue = (path: string): string => `queue ${path}`;

/** The names by which a change is found: `holds.least.gpu` is also a change of `holds.least` and of `holds`. */
export function settingNamesOf(change: ConfigurationChange): string[] {
  const { key } = change;
  if (isWholeQueue(change)) return [wholeQueue(key), sharesUnder(parentPathOf(key))];
  if (mappingChangedBy(change)) return [key];
  const names = key.split('.').map((_, place, parts) => parts.slice(0, place + 1).join('.'));
  const queue = /^(root\..+?)\.(?:partitions\.[^.]+\.)?(?:capacity|weight|min)(?:\.|$)/.exec(key)?.[1];
  return queue === undefined ? names : [...names, sharesUnder(parentPathOf(queue))];
}
