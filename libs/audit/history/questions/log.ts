import type { Body, LoggedEvent } from '#contracts';
import { limits, quote } from '#contracts/wire';
import { requireQueue } from '#core/cluster/lookup';
import { requireAuditor } from '#core/commands/access';
import { fitted } from '#core/views/audience';
import { bytesOf, defaultLimit, rankAfter } from '#core/views/page';
import { success } from '#core/views/success';
import { hasWords } from '#core/views/text-search';
import type { AsyncReply } from '#runtime/replica/async-reply';
import type { History } from '../history';
import { subjectKinds } from '../keys';
import type { Subjects } from '../search';
import { indexName } from '../setting-names';

/** A queue that is gone can still be named by its full path. */
export function queuePathOf({ present }: History, name: string): string {
  return name === 'root' || name.startsWith('root.') ? name : requireQueue(present, name).path;
}

/** Workflows are named in any letter case. */
export function workflowNamed(name: string): string {
  return name.trim().toLowerCase();
}

/**
 * Warnings for subjects that the log never mentions. A mistyped name would otherwise look like one with no
 * events.
 */
async function unknownSubjects(history: History, subjects: Subjects): Promise<string[]> {
  const warnings: string[] = [];
  for (const kind of subjectKinds) {
    for (const name of [subjects[kind] ?? []].flat()) {
      const indexed = kind === 'workflow' ? indexName(name) : name;
      if ((kind !== 'queue' || name !== 'root') && !(await history.knows(kind, indexed)))
        warnings.push(`${kind}: no event in the whole log has the ${kind} ${quote(name)}.`);
    }
  }
  return warnings;
}

export async function readLog(
  history: History,
  body: Body<'audit.log'>,
  user: string,
): AsyncReply<'audit.log'> {
  const { from, to, limit = defaultLimit, cursor: _cursor, queue, search, ...subjects } = body;
  requireAuditor(history.present, user, 'read the log');
  const first =
    !from || 'seq' in from ? (from?.seq ?? 1) : (await history.seqOf({ atMs: from.atMs - 1 })) + 1;
  const last = !to || 'seq' in to ? to?.seq : await history.seqOf(to);
  const workflow = body.workflow === undefined ? undefined : workflowNamed(body.workflow);
  const named = {
    ...subjects,
    workflow,
    queue: queue === undefined ? undefined : queuePathOf(history, queue),
  };
  const about = { ...named, workflow: workflow === undefined ? undefined : indexName(workflow) };
  const warnings = body.cursor === undefined ? await unknownSubjects(history, named) : [];
  const events: LoggedEvent[] = [];
  const isFound = hasWords(search);
  let [bytes, read] = [0, 0];
  for await (const found of history.events(about, Math.max(first, rankAfter(body) + 1), last)) {
    if (search !== undefined && ++read > limits.searchedEventsPerPage)
      return success(history.present, { events, next: String(found.seq - 1) }, warnings);
    // Every event has these, so a number in a search would find far too much.
    if (search !== undefined && !isFound({ ...found, seq: null, at: null, writer: null })) continue;
    const event = fitted(found);
    bytes += bytesOf(event);
    if (events.length >= limit || (events.length > 0 && bytes > limits.pageBytes)) {
      return success(history.present, { events, next: String(events.at(-1)!.seq) }, warnings);
    }
    events.push(event);
  }
  return success(history.present, { events }, warnings);
}
