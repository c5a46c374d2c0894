import { randomUUID } from 'node:crypto';
import type { Client, ContainerView } from '#client';
import { Refusal } from '#contracts/wire';
import { outputClosed, stopSignal } from '#os/signals';
import { withClient } from '../connection/with-client';
import { expectedMessage } from '../terminal/failures';
import { note } from '../terminal/output';
import { type InteractiveOptions, attach, hungUpNote, releaseInput } from './attach';
import { thisTerminal } from './local-terminal';

export interface ExecOptions extends InteractiveOptions {
  task?: string;
  index?: number;
}

const interruptedStatus = 130;

/** The running container with the lowest index, among those that the options allow. */
async function chooseContainer(
  client: Client,
  app: string,
  { task, index }: ExecOptions,
): Promise<ContainerView> {
  const { state } = (await client.call('app.get', { id: app })).app;
  const found: ContainerView[] = [];
  for await (const one of client.list('container.list', { app, state: 'running' }))
    if ((task ?? one.task) === one.task && (index ?? one.index) === one.index) found.push(one);
  const tasks = [...new Set(found.map((one) => one.task))];
  if (tasks.length > 1)
    throw new Refusal('invalid', `Several tasks of ${app} run: ${tasks.join(', ')}. Choose one with --task.`);
  const [first] = found.sort((a, b) => a.index - b.index);
  if (first) return first;
  const which = task === undefined && index === undefined ? '' : ' with that task and index';
  throw new Refusal('conflict', `No container of ${app}${which} runs now. The app's state is ${state}.`);
}

export function execCommand(app: string, command: string[], options: ExecOptions): Promise<void> {
  return withClient(async (client) => {
    const address = { id: (await chooseContainer(client, app, options)).id, session: randomUUID() };
    const escaped = new AbortController();
    const signal = AbortSignal.any([stopSignal(), outputClosed(), escaped.signal]);
    const terminal = options.tty ? thisTerminal() : undefined;
    await client.call('container.exec', { ...address, command, stdin: options.interactive, terminal });
    try {
      const onEscape = (): void => escaped.abort();
      const last = await attach(client, address, { ...options, signal, stdout: process.stdout, onEscape });
      if (last.hungUp) note(hungUpNote);
      process.exitCode = last.exitCode || (last.hungUp ? 1 : 0);
    } catch (error) {
      if (!signal.aborted) throw error;
      process.exitCode = interruptedStatus;
    } finally {
      releaseInput(options);
      // If this is lost, the node hangs up by itself.
      await client
        .call('session.write', { ...address, hangUp: true }, { deadlineMs: 1000 })
        .catch(expectedMessage);
    }
  });
}
