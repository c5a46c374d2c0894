import {
  type AppSpec,
  type AppSubmitted,
  type Body,
  type TaskRecord,
  type TaskSpec,
  countIndexes,
} from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import { mayRerun } from '#core/commands/access';
import type { HashedTask } from '#core/commands/task-record';
import { bytesOf } from '#core/views/page';
import { success } from '#core/views/success';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { appAsAsked } from '../../whatif/as-asked';
import type { History } from '../history';
import { type LoggedApp, readApp, readOutcomes, readState } from './logged-app';
import { type PayloadReader, payloadReader } from './read-payload';

/** A gang runs whole or not at all. A task with nothing left stays for others to name, with a count of 0 and nothing to wait for. */
function withoutDone(record: TaskRecord, done: Set<number>): TaskRecord {
  const left: number[] = [];
  if (done.size === 0) return record;
  for (let place = 0; place < countIndexes(record); place++) {
    const index = record.indexes?.[place] ?? place;
    if (done.has(index) || left.push(index) <= limits.listedIndexes) continue;
    const message = `Task ${quote(record.name)} has more than ${limits.listedIndexes} indexes left, which is the most that a task may list; run all of it again.`;
    throw new Refusal('invalid', message);
  }
  if (left.length === 0) return { ...record, count: 0, indexes: undefined, after: undefined };
  return record.gang ? record : { ...record, indexes: left };
}

/** A master adds and changes its tasks again by itself, so they start as they were submitted. */
async function tasksToRun(history: History, app: LoggedApp, onlyFailed: boolean): Promise<TaskRecord[]> {
  const { app: id, master, tasks: submitted } = app.submission;
  const records = master ? submitted : [...app.tasks.values()];
  if (!onlyFailed) return records;
  if (!app.hasEnded)
    throw new Refusal('conflict', `App ${quote(id)} has not ended; wait for it, or kill it first.`);
  const outcomes = await readOutcomes(history, app);
  const left = records.map((record) =>
    master && app.changed.has(record.name) ? record : withoutDone(record, outcomes.get(record.name)!.done),
  );
  const isMasterLeft = master && outcomes.get(master.name)!.done.size === 0;
  if (isMasterLeft || left.some((record) => countIndexes(record) > 0)) return left;
  throw new Refusal('conflict', `Every index of app ${quote(id)} succeeded, so none is left to run again.`);
}

/** The dependencies that have yet to end. With one that did not succeed, the new app could only fail. */
async function appsToAwait(history: History, { app: id, after = [] }: AppSubmitted): Promise<string[]> {
  const left: string[] = [];
  for (const other of after) {
    history.checkTime();
    const state = await readState(history, other);
    if (state === 'pending' || state === 'running') left.push(other);
    else if (state !== 'succeeded') {
      const message = `App ${quote(id)} depends on ${quote(other)}, which ${state === 'killed' ? 'was killed' : state}, so it would fail at once. Run that one again and give its new id with --after, or give --no-after.`;
      throw new Refusal('conflict', message);
    }
  }
  return left;
}

async function withPayload(task: HashedTask, read: PayloadReader, id: string): Promise<TaskSpec> {
  const { command: _command, features: _features, payload: hash, ...open } = task;
  const payload = hash === undefined ? {} : await read(hash);
  if (typeof payload !== 'string') return { ...open, ...payload };
  const what = `The command, env and data of task ${quote(task.name!)} of app ${quote(id)}`;
  throw new Refusal(
    'conflict',
    payload === 'erased'
      ? `${what} have been erased, on request or after retention.payloads; submit it anew.`
      : `${what} do not match their hash; submit it anew, and have an admin run "allot audit verify".`,
  );
}

/** The request that runs an app again. It has every field that the app was asked with, but for its id and `after`. */
export async function specOfApp(
  history: History,
  { id, failed = false, after: named }: Body<'app.spec'>,
  user: string,
): AsyncReply<'app.spec'> {
  const app = await readApp(history, id);
  const { submission } = app;
  if (!mayRerun(user, submission.by))
    throw new Refusal(
      'forbidden',
      `App ${quote(id)} belongs to ${quote(submission.by)}; only they may run it again.`,
    );
  const records = await tasksToRun(history, app, failed);
  const after = named ?? (await appsToAwait(history, submission));
  const asked = appAsAsked({ ...submission, tasks: records, after: after.length > 0 ? after : undefined });
  const { id: _id, fingerprint: _fingerprint, master, tasks, ...fields } = asked;
  const read = await payloadReader(history, id);
  const spec: AppSpec = { ...fields, master: master && (await withPayload(master, read, id)), tasks: [] };
  let bytes = bytesOf(spec);
  for (const task of tasks) {
    spec.tasks!.push(await withPayload(task, read, id));
    if ((bytes += bytesOf(spec.tasks!.at(-1))) <= limits.requestBytes) continue;
    const message = `App ${quote(id)} would take more than the ${limits.requestBytes} bytes of one request; submit it anew, in parts.`;
    throw new Refusal('invalid', message);
  }
  // Whatever kept the app open knows nothing of the new one, and would never finish it.
  if (!spec.open || master || tasks.length === 0) return success(history.present, { spec });
  const warning = `${id} was open. The new app is not, and ends with its tasks.`;
  return success(history.present, { spec: { ...spec, open: undefined } }, [warning]);
}
