import { setMaxListeners } from 'node:events';
import type { Writable } from 'node:stream';
import { type AppView, type Client, type ContainerView, Refusal } from '#client';
import { isExpected } from '../terminal/failures';
import { note } from '../terminal/output';
import { idleText } from './ending-text';
import { FailedIndexes, hasFailed } from './failed-indexes';
import { LinePrefixer } from './line-prefixer';
import { NodeNotes } from './node-notes';

export interface AppOutcome {
  seq: number;
  app: AppView;
  lastFailure?: Pick<ContainerView, 'reason' | 'exitCode'>;
  failed: FailedIndexes;
  /** Whether it had more than one index. */
  isSweep: boolean;
}

export interface CopyOptions {
  stdout: Writable;
  stderr?: Writable;
  signal: AbortSignal;
  notes?: NodeNotes;
}

export type OutputLabel = (container: ContainerView) => string;

/** Work survives a restart of the services, and so should whoever follows it. */
export const outageMs = 120_000;
const lastOutputMs = 1000;

/** The prefix of a container's lines: the least that tells them from other containers' lines. */
export async function labelOf(client: Client, id: string): Promise<OutputLabel> {
  const { tasks } = await client.call('app.get', { id });
  // An archived app no longer lists its tasks.
  if (tasks?.length !== 1 || tasks[0]!.master) return ({ task, index }) => `[${task} ${index}] `;
  return ({ index }) => (tasks[0]!.count > 1 ? `[${index}] ` : '');
}

/** Waits for the reader, so that a slow pipe holds back the requests. */
async function write(target: Writable, bytes: Buffer): Promise<void> {
  if (bytes.length > 0) await new Promise((resolve) => target.write(bytes, resolve));
}

/** Copies one container's output. Where that cannot be had, it gives the refusal. */
export async function copyOutput(
  client: Client,
  container: ContainerView,
  {
    prefix,
    follow,
    signal,
    stdout,
    stderr = process.stderr,
    notes = new NodeNotes(),
  }: CopyOptions & { prefix: string; follow: boolean },
): Promise<Refusal | undefined> {
  const { id } = container;
  const lines = (): LinePrefixer | undefined => (prefix ? new LinePrefixer(Buffer.from(prefix)) : undefined);
  const sinks = { stdout: { target: stdout, lines: lines() }, stderr: { target: stderr, lines: lines() } };
  try {
    for await (const reply of client.logs(id, {
      follow,
      signal,
      deadlineMs: follow ? outageMs : undefined,
    })) {
      if (reply.dropped)
        note(
          `allot: earlier output of ${id} was dropped: its node keeps only the newest, and only what its disk takes.`,
        );
      notes.tell(reply.notes ?? []);
      for (const { stream, data } of reply.output) {
        const [sink, bytes] = [sinks[stream], Buffer.from(data, 'base64')];
        await write(sink.target, sink.lines?.push(bytes) ?? bytes);
      }
      if (reply.files) notes.tellFiles(container, reply.files);
    }
    return undefined;
  } catch (error) {
    if (signal.aborted && isExpected(error)) return undefined;
    if (!(error instanceof Refusal)) throw error;
    return error;
  } finally {
    for (const { target, lines } of Object.values(sinks)) if (lines) await write(target, lines.flush());
  }
}

/** Says why a container's output cannot be had. */
export function noteUnread({ id, reason, exitCode, error }: ContainerView, refusal: Refusal): void {
  const neverStarted = reason === 'exited' && exitCode === undefined && error !== undefined;
  if (neverStarted && refusal.code === 'not-found') note(`allot: ${id} never started. ${error}`);
  else note(`allot: cannot read the output of ${id}: ${refusal.message}`);
}

/** `node-lost` also covers a drain's timeout and a failed GPU. Only a node that is gone leaves no word of the end. */
function noteLoss({ id, app, node, exitCode, error }: ContainerView): void {
  if (exitCode === undefined && error === undefined) {
    note(`allot: ${id} was lost with its node, ${node}.`);
    note(`allot: if the node is back, "allot logs ${app}" has all that it printed.`);
  } else note(`allot: ${id} was cut short on ${node}. ${error ?? 'Its agent was shutting down.'}`);
}

/** Tells of each warning of idle GPUs once, and of its end. `told` has the warnings that stand. */
function noteIdle(container: ContainerView, told: Map<string, string>): void {
  const [{ id, state }, text] = [container, idleText(container)];
  if (text && told.get(id) !== text) note(`allot: ${text}`);
  if (text) told.set(id, text);
  else if (told.delete(id) && state === 'running')
    note(`allot: the warning that the GPUs of ${id} are idle is lifted.`);
}

/** Copies the output of all of an app's containers as it comes, until the app has ended. */
export async function streamApp(client: Client, id: string, options: CopyOptions): Promise<AppOutcome> {
  const label = await labelOf(client, id);
  const live = new Map<string, { lost: AbortController; copied: Promise<Refusal | undefined> }>();
  const warned = new Map<string, string | undefined>();
  const idle = new Map<string, string>();
  // Containers that have already ended are read in turn, since there may be any number of them.
  let backlog: Promise<unknown> = Promise.resolve();
  let outcome: AppOutcome | undefined;
  let lastFailure: ContainerView | undefined;
  let isSweep = false;
  const [notes, failed] = [new NodeNotes(), new FailedIndexes()];
  const left = new AbortController();
  const stop = AbortSignal.any([options.signal, left.signal]);
  setMaxListeners(0, stop);
  try {
    for await (const { seq, app, containers } of client.follow(id, { signal: stop, deadlineMs: outageMs })) {
      for (const container of containers) {
        if (hasFailed(container)) lastFailure = container;
        const copy = async (signal: AbortSignal): Promise<Refusal | undefined> => {
          const prefix = label(container);
          const refusal = await copyOutput(client, container, {
            ...options,
            notes,
            signal,
            prefix,
            follow: true,
          });
          // Why a node has no output is known only once the container has ended.
          if (refusal?.code === 'not-found') return refusal;
          if (refusal) noteUnread(container, refusal);
          return undefined;
        };
        const reader = live.get(container.id);
        if (container.state !== 'ended') {
          if (container.preemptAt && warned.get(container.id) !== container.preemptAt)
            note(`allot: ${container.id} is warned of preemption, and has until ${container.preemptAt}.`);
          warned.set(container.id, container.preemptAt);
          noteIdle(container, idle);
          const lost = new AbortController();
          if (!reader) live.set(container.id, { lost, copied: copy(AbortSignal.any([stop, lost.signal])) });
          continue;
        }
        failed.take(container);
        isSweep ||= label(container) !== '';
        live.delete(container.id);
        warned.delete(container.id);
        idle.delete(container.id);
        if (container.reason === 'idle-gpu')
          note(`allot: ${container.id} was stopped, since its GPUs were idle.`);
        if (container.reason === 'preempted')
          note(`allot: ${container.id} was preempted. It is asked for again, and uses no retry.`);
        if (container.reason === 'node-lost') noteLoss(container);
        // A node that is gone will never say that the output is complete.
        if (container.reason === 'node-lost') setTimeout(() => reader?.lost.abort(), lastOutputMs).unref();
        if (reader || container.reason !== 'node-lost')
          backlog = backlog.then(async () => {
            const refusal = await (reader?.copied ?? copy(stop));
            if (refusal && container.reason !== 'node-lost') noteUnread(container, refusal);
          });
      }
      outcome = { seq, app, lastFailure, failed, isSweep };
    }
    await backlog;
    stop.throwIfAborted();
    return outcome!;
  } finally {
    left.abort();
  }
}
