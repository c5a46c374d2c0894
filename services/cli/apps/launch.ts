import { setTimeout as sleep } from 'node:timers/promises';
import type { AppView, Client, Request } from '#client';
import { Refusal } from '#contracts/wire';
import { outputClosed, stopSignal } from '#os/signals';
import { withClient } from '../connection/with-client';
import { attend } from '../sessions/attend';
import { describeError, isExpected } from '../terminal/failures';
import { type OutputOptions, note, say, show, warn } from '../terminal/output';
import { type AppOutcome, streamApp } from './app-output';
import { tellLaunchNotes } from './launch-notes';
import { dryRun } from './outlook';

/** As a shell reports a command that Ctrl-C ended. */
const interruptedStatus = 130;
/** As timeout(1) reports one that ran too long. */
const timeoutStatus = 124;

/**
 * Prints each reason why the app waits, once. It starts late, so that an app which is placed at once prints
 * nothing.
 */
async function explainWaits(client: Client, id: string, signal: AbortSignal): Promise<void> {
  const told = new Set<string>();
  for (let pauseMs = 300; !signal.aborted; pauseMs = Math.min(2 * pauseMs, 5000)) {
    const reply = await sleep(pauseMs, undefined, { signal })
      .then(() => client.call('app.why', { id, outlook: false }, { signal }))
      .catch((error: unknown) => {
        // An outage is reported by the call that follows the app.
        if (!isExpected(error) || (error instanceof Refusal && error.code === 'internal')) throw error;
      });
    for (const { task, code, message } of reply?.reasons ?? []) {
      if (!told.has(`${task} ${code}`)) note(`allot: ${code}: ${message}`);
      told.add(`${task} ${code}`);
    }
  }
}

export function statusOf({ state }: AppView, failure: AppOutcome['lastFailure']): number {
  if (state === 'succeeded') return 0;
  if (state !== 'failed') return 1;
  if (failure?.reason === 'timeout') return timeoutStatus;
  const code = failure?.exitCode ?? 1;
  return code >= 1 && code <= 255 ? code : 1;
}

export function conclude(
  { seq, app, lastFailure, failed, isSweep }: AppOutcome,
  { json }: OutputOptions,
  warnings?: string[],
): void {
  const status = statusOf(app, lastFailure);
  process.exitCode = status;
  if (json)
    return say(JSON.stringify({ ok: true, seq, warnings, app, exitCode: status, failed: failed.byTask() }));
  if (app.state !== 'succeeded')
    note(
      `allot: ${app.id} ${app.state === 'killed' ? 'was killed' : app.state}. ${app.message ?? ''}`.trimEnd(),
    );
  if (isSweep) for (const line of failed.lines(app.id)) note(`allot: ${line}`);
}

/** Submits an app. Unless detached, stays with it as with a local command: its output, status and Ctrl-C. */
export function launch(
  spec: Request<'app.submit'>,
  options: { detach?: boolean; dryRun?: boolean } & OutputOptions,
): Promise<void> {
  return withClient(async (client) => {
    if (options.dryRun) return dryRun(client, spec, options);
    if (options.detach) {
      const reply = await client.call('app.submit', spec);
      show(reply, options, () => [reply.app.id]);
      const usesFolder = spec.tasks?.some(({ cwd, caller, output }) => cwd ?? caller ?? output);
      return usesFolder ? tellLaunchNotes(client, reply.app.id) : undefined;
    }
    // Listening starts first, so that a Ctrl-C during the submission leaves no app behind.
    let signal = AbortSignal.any([stopSignal(), outputClosed()]);
    const { app, warnings } = await client.call('app.submit', spec);
    const { id } = app;
    if (!options.json) warn(warnings);
    const ended = new AbortController();
    // The app goes on, and so does its output, without the reasons.
    explainWaits(client, id, ended.signal).catch((error: unknown) =>
      note(`allot: cannot tell why ${id} waits: ${describeError(error)}`),
    );
    const stdout = options.json ? process.stderr : process.stdout;
    const { stdin: interactive, terminal } = spec.tasks?.[0] ?? {};
    const attached = {
      interactive,
      tty: Boolean(terminal),
      stdout,
      signal: AbortSignal.any([signal, ended.signal]),
    };
    const session = interactive || terminal ? attend(client, id, attached) : undefined;
    if (session) signal = AbortSignal.any([signal, session.lost]);
    try {
      const outcome = await streamApp(client, id, { signal, stdout });
      await session?.done;
      conclude(outcome, options, warnings);
    } catch (error) {
      ended.abort();
      await session?.done;
      if (session?.lost.reason instanceof Refusal) note(`allot: ${session.lost.reason.message}`);
      if (!signal.aborted) {
        note(`allot: ${id} may still run. See "allot logs --follow ${id}" and "allot kill ${id}".`);
        throw error;
      }
      if (!isExpected(error)) note(`allot: ${describeError(error)}`);
      note(`allot: killing ${id}`);
      const reply = await client.call('app.kill', { id, message: 'Interrupted at the command line.' });
      if (options.json) say(JSON.stringify({ ...reply, exitCode: interruptedStatus }));
      process.exitCode = interruptedStatus;
    } finally {
      ended.abort();
    }
  });
}
