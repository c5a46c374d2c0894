import type { Body, DescribedTask, TaskView } from '#contracts';
import { limits } from '#contracts/wire';
import { isAdmin } from '#core/cluster/people';
import { taskView } from '#core/views/apps';
import { bytesOf } from '#core/views/page';
import { success } from '#core/views/success';
import type { AsyncReply } from '#runtime/replica/async-reply';
import type { History } from '../history';
import { readApp, readOutcomes } from './logged-app';
import { payloadReader } from './read-payload';

interface Tasks {
  owner: string;
  tasks: { view: TaskView; payload: string | undefined }[];
}

async function tasksOf(history: History, id: string): Promise<Tasks> {
  const held = history.present.apps.get(id);
  if (held) {
    const tasks = held.tasks.map((task) => ({ view: taskView(task), payload: task.record.payload }));
    return { owner: held.user, tasks };
  }
  const app = await readApp(history, id);
  const outcomes = await readOutcomes(history, app);
  const tasks = [...app.tasks.values()].map(
    ({ name, count, indexes, resources, maxRuntime, after, payload }) => {
      const { done, failed } = outcomes.get(name)!;
      const master = name === app.submission.master?.name;
      const counts = { count, listed: indexes?.length, pending: 0, running: 0, done: done.size, failed };
      return { view: { name, master, resources, maxRuntime, after, ...counts }, payload };
    },
  );
  return { owner: app.submission.by, tasks };
}

/** Variables and data may hold secrets, so not even admins get them. */
export async function describeApp(
  history: History,
  { id }: Body<'app.describe'>,
  user: string,
): AsyncReply<'app.describe'> {
  const { owner, tasks: all } = await tasksOf(history, id);
  const read =
    user === owner || isAdmin(history.present, user) ? await payloadReader(history, id) : undefined;
  const tasks: DescribedTask[] = [];
  let bytes = 0;
  for (const { view, payload: hash } of all) {
    const payload = hash === undefined ? {} : ((await read?.(hash)) ?? 'private');
    const task: DescribedTask =
      typeof payload === 'string'
        ? { ...view, withheld: payload }
        : { ...view, command: payload.command, cwd: payload.cwd ?? payload.caller?.cwd };
    if ((bytes += bytesOf(task)) > limits.pageBytes) break;
    tasks.push(task);
  }
  const cut = `Only the first ${tasks.length} of its ${all.length} tasks fit into a reply.`;
  return success(history.present, { tasks }, tasks.length < all.length ? [cut] : []);
}
