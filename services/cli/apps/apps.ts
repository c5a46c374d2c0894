import type { AppView, Reason, Request } from '#client';
import { type MomentOptions, withReader } from '../connection/reader';
import { withClient } from '../connection/with-client';
import { type OutputOptions, show } from '../terminal/output';
import { onceForecast, outlookLines } from './outlook';

export type UpdateOptions = Omit<Request<'app.update'>, 'id'> & OutputOptions;

/** A bare number is easily taken for minutes. */
const runtimeText = (typed: number | string): string => (Number(typed) ? `${typed} seconds` : String(typed));

export function updateApp(id: string, { json, ...change }: UpdateOptions): Promise<void> {
  return withClient(async (client) => {
    const reply = await client.call('app.update', { id, ...change });
    show(reply, { json }, () => [
      `${id} is in ${reply.app.queue}, with priority ${reply.app.priority}.`,
      ...(change.maxRuntime === undefined
        ? []
        : [`Each container may run for ${runtimeText(change.maxRuntime)} from its start.`]),
    ]);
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
    const idle = reply.idle?.map(({ message }) => `  idle-gpu: ${message}`) ?? [];
    show(reply, options, () => [...explanation(app, reply.reasons), ...idle, ...outlookLines(reply)]);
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
