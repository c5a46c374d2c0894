import type { AppView, Reason, Request } from '#client';
import { type MomentOptions, withReader } from '../connection/reader';
import { withClient } from '../connection/with-client';
import { age, amounts } from '../terminal/amounts';
import { type OutputOptions, show } from '../terminal/output';
import { table } from '../terminal/table';
import { onceForecast, outlookLines } from './outlook';

export type AppsOptions = Pick<Request<'app.list'>, 'queue' | 'user' | 'state' | 'tag'> & MomentOptions;

export type UpdateOptions = Omit<Request<'app.update'>, 'id'> & OutputOptions;

function row(app: AppView, nowMs: number): (string | number)[] {
  const { id, name, user, queue, state, priority, running, pending, delayed, used, submittedAt } = app;
  return [
    id,
    name === id ? '-' : name,
    user,
    queue,
    state,
    priority,
    running,
    `${pending}${delayed ? ` (+${delayed} to retry)` : ''}${app.blocked ? ` (+${app.blocked} after dependencies)` : ''}`,
    amounts(used),
    age(submittedAt, nowMs),
  ];
}

export function listApps({ at, file, json, ...filter }: AppsOptions): Promise<void> {
  return withReader({ at, file, json }, async (reader) => {
    const reply = await reader.list('app.list', 'apps', filter);
    const head = ['ID', 'NAME', 'USER', 'QUEUE', 'STATE', 'PRIORITY', 'RUNNING', 'WAITING', 'USED', 'AGE'];
    show(reply, { json }, () =>
      reply.apps.length > 0
        ? table(
            head,
            reply.apps.map((app) => row(app, reader.nowMs)),
          )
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

export function eraseApp(id: string, options: OutputOptions): Promise<void> {
  return withClient(async (client) => {
    show(await client.call('app.erase', { id }), options, () => [
      `The commands, variables, folders and data of ${id} are erased.`,
    ]);
  });
}

function explanation({ id, state, queue, message }: AppView, reasons: Reason[]): string[] {
  if (reasons.length === 0)
    return [`Nothing of ${id} waits. Its state is ${state}.`, ...(message ? [`  ${message}`] : [])];
  return [`${id} waits in ${queue}:`, ...reasons.map(({ code, message }) => `  ${code}: ${message}`)];
}

export function explainApp(id: string, options: MomentOptions): Promise<void> {
  return withReader(options, async (reader) => {
    const reply = await onceForecast(() => reader.call('app.why', { id }));
    const { app } = await reader.call('app.get', { id });
    show(reply, options, () => [...explanation(app, reply.reasons), ...outlookLines(reply)]);
  });
}

/** Each explanation costs the scheduler a search of the nodes. */
const maxExplained = 20;

export function explainWaiting(options: MomentOptions): Promise<void> {
  return withReader(options, async (reader) => {
    const { user } = reader.client;
    const listed = await reader.list('app.list', 'apps', { user });
    const waiting = listed.apps.filter(
      ({ pending, delayed = 0, blocked }) => pending + delayed > 0 || blocked !== undefined,
    );
    const apps = await Promise.all(
      waiting.slice(0, maxExplained).map(async (app) => {
        const why = await onceForecast(() => reader.call('app.why', { id: app.id }));
        const { reasons, ahead, estimate, noEstimate } = why;
        return { ...app, reasons, ahead, estimate, noEstimate };
      }),
    );
    const leftOut = waiting.length - apps.length;
    const warnings =
      leftOut > 0 ? [`${leftOut} newer app(s) also wait; ask with "allot why APP".`] : undefined;
    show({ ...listed, warnings, apps }, options, () =>
      apps.length > 0
        ? apps.flatMap((app) => [...explanation(app, app.reasons), ...outlookLines(app)])
        : [user === undefined ? 'No app waits.' : `No app of ${user} waits.`],
    );
  });
}
