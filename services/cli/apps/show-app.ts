import { type AppView, type Client, type ContainerView, Refusal } from '#client';
import type { Reason } from '#contracts';
import { withClient } from '../connection/with-client';
import { describeError, isExpected } from '../terminal/failures';
import { type OutputOptions, show } from '../terminal/output';
import { detailLines, listedContainers } from './app-details';

export interface ShowAppOptions extends OutputOptions {
  all?: boolean;
}

/** Each running container's usage is a question to its node. */
const [maxMeasured, measureMs] = [50, 2000];

/** In the order of their last change. Only those who may follow an app get its archived containers too. */
async function containersOf(client: Client, id: string, warnings: string[]): Promise<ContainerView[]> {
  const found = new Map<string, ContainerView>();
  try {
    for (let after = 0, more = true; more;) {
      const reply = await client.call('app.allocate', { id, after });
      for (const container of reply.containers) found.set(container.id, container);
      [after, more] = [reply.seq, reply.more === true];
    }
  } catch (error) {
    if (!(error instanceof Refusal && error.code === 'forbidden')) throw error;
    warnings.push("This is another user's app, so its archived containers, if any, are left out.");
    for await (const container of client.list('container.list', { app: id }))
      found.set(container.id, container);
  }
  return [...found.values()].sort((a, b) => a.seq - b.seq);
}

/** A lease has no usage, and a node may not answer: such a container is shown without. */
async function measure(client: Client, container: ContainerView): Promise<void> {
  try {
    const { id } = container;
    container.usage = (await client.call('container.stats', { id }, { deadlineMs: measureMs })).usage;
  } catch (error) {
    if (!isExpected(error)) throw error;
  }
}

async function reasonsOf(client: Client, { id, endedAt }: AppView, warnings: string[]): Promise<Reason[]> {
  if (endedAt !== undefined) return [];
  try {
    return (await client.call('app.why', { id, outlook: false })).reasons;
  } catch (error) {
    if (!isExpected(error)) throw error;
    warnings.push(`What it waits for cannot be shown: ${describeError(error)}`);
    return [];
  }
}

export function showApp(id: string, { all = false, json }: ShowAppOptions): Promise<void> {
  return withClient(async (client) => {
    const reply = await client.call('app.get', { id });
    const warnings: string[] = [];
    const [described, containers, reasons] = await Promise.all([
      // The scheduler has all but the commands and an archived app's tasks, so the rest is shown without the audit service.
      client.call('app.describe', { id }).catch((error: unknown) => {
        if (!isExpected(error)) throw error;
        warnings.push(`Its commands cannot be shown: ${describeError(error)}`);
        return reply;
      }),
      containersOf(client, id, warnings),
      reasonsOf(client, reply.app, warnings),
    ]);
    warnings.push(...(described.warnings ?? []));
    const running = listedContainers(containers, true).filter(({ state }) => state === 'running');
    await Promise.all(running.slice(0, maxMeasured).map((container) => measure(client, container)));
    const details = { app: reply.app, tasks: described.tasks ?? [], containers, reasons };
    show({ ...reply, ...details, warnings: warnings.length > 0 ? warnings : undefined }, { json }, () =>
      detailLines(details, all, Date.now()),
    );
  });
}
