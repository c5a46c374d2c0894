import type { AppView, Reason, Request } from '#lib/client';
import { age, amounts } from './figures';
import { type OutputOptions, show } from './output';
import { table } from './table';
import { whole, withClient } from './with-client';

export type AppsOptions = Pick<Request<'app.list'>, 'queue' | 'user' | 'state' | 'tag'> & OutputOptions;

export type UpdateOptions = Omit<Request<'app.update'>, 'id'> & OutputOptions;

function row(app: AppView): (string | number)[] {
  const { id, name, user, queue, state, priority, running, pending, used, submittedAt } = app;
  return [
    id,
    name === id ? '-' : name,
    user,
    queue,
    state,
    priority,
    running,
    pending,
    amounts(used),
    age(submittedAt),
  ];
}

export function listApps({ json, ...filter }: AppsOptions): Promise<void> {
  return withClient(async (client) => {
    const reply = await whole(client.pages('app.list', filter), 'apps');
    const head = ['ID', 'NAME', 'USER', 'QUEUE', 'STATE', 'PRIORITY', 'RUNNING', 'WAITING', 'USED', 'AGE'];
    show(reply, { json }, () =>
      reply.apps.length > 0
        ? table(head, reply.apps.map(row))
        : ['No apps. Start one with "allot run -- COMMAND".'],
    );
  });
}

export function updateApp(id: string, { json, ...change }: UpdateOptions): Promise<void> {
  return withClient(async (client) => {
    const reply = await client.call('app.update', { id, ...change });
    show(reply, { json }, () => [`${id} is in ${reply.app.queue}, with priority ${reply.app.priority}.`]);
  });
}

export function killApp(id: string, options: { message?: string } & OutputOptions): Promise<void> {
  return withClient(async (client) => {
    const reply = await client.call('app.kill', { id, message: options.message });
    const { state } = reply.app;
    show(reply, options, () => [state === 'killed' ? `${id} is killed.` : `${id} had already ${state}.`]);
  });
}

function explanation({ id, state, queue, message }: AppView, reasons: Reason[]): string[] {
  if (reasons.length === 0)
    return [`Nothing of ${id} waits. Its state is ${state}.`, ...(message ? [`  ${message}`] : [])];
  return [`${id} waits in ${queue}:`, ...reasons.map(({ code, message }) => `  ${code}: ${message}`)];
}

export function explainApp(id: string, options: OutputOptions): Promise<void> {
  return withClient(async (client) => {
    const [reply, { app }] = await Promise.all([
      client.call('app.why', { id }),
      client.call('app.get', { id }),
    ]);
    show(reply, options, () => explanation(app, reply.reasons));
  });
}

/** Each explanation costs the scheduler a search of the nodes. */
const mostExplained = 20;

export function explainWaiting(options: OutputOptions): Promise<void> {
  return withClient(async (client) => {
    const listed = await whole(client.pages('app.list', { user: client.user }), 'apps');
    const waiting = listed.apps.filter(({ pending }) => pending > 0);
    const apps = await Promise.all(
      waiting.slice(0, mostExplained).map(async (app) => {
        const { reasons } = await client.call('app.why', { id: app.id });
        return { ...app, reasons };
      }),
    );
    const leftOut = waiting.length - apps.length;
    const warnings =
      leftOut > 0 ? [`${leftOut} newer app(s) also wait; ask with "allot why APP".`] : undefined;
    show({ ...listed, warnings, apps }, options, () =>
      apps.length > 0
        ? apps.flatMap((app) => explanation(app, app.reasons))
        : [`No app of ${client.user} waits.`],
    );
  });
}
