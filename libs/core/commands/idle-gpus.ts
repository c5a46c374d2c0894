import type { ContainerCleared, GpuReport } from '#contracts';
import { isWarned } from '#core/cluster/claims';
import type { Draft } from '#core/cluster/draft';
import type { Container, Node, Task } from '#core/cluster/entities';
import { idleStopAtMs } from '#core/cluster/gpu-use';
import { containerId } from '#core/cluster/lookup';
import { isStranded } from '#core/cluster/nodes';
import { mustStop } from '#core/cluster/tasks';
import { stopContainer } from './end-container';

/** An agent reports every 3 s. What a node said longer ago than this is no ground for anything. */
const freshMs = 10_000;

interface Reading {
  idleSeconds: number;
  isUnread: boolean;
  atMs: number;
}

const named = (container: Container): { container: string; app: string } => ({
  container: containerId(container),
  app: container.task.app.id,
});

/**
 * The rule of `idleGpuTimeout`. A job is warned at half the timeout, and stopped once it has been idle for the other
 * half since then. A gang is one job. Only a node's report moves it on, and never the clock, so time in which nothing
 * was measured counts for nothing. The warnings are in the log; the readings are not, and a new leader has them all
 * again with the nodes' next reports.
 */
export class IdleGpus {
  private readonly readings = new WeakMap<Container, Reading>();

  /** A container of the node that has no report is one whose use is not known. */
  review(draft: Draft, node: Node, reports: ReadonlyMap<Container, GpuReport>): void {
    const gangs = new Set<Task>();
    for (const container of node.containers) {
      const { task, binding, state } = container;
      if (!binding?.gpu || state !== 'running' || !task.record.command || mustStop(task)) continue;
      if (!task.app.queue!.settings.idleGpuTimeout && !container.gpuUse?.warning) continue;
      this.readings.set(container, readingOf(container, reports.get(container), draft.nowMs));
      if (task.record.gang) gangs.add(task);
      else this.judge(draft, task, [container]);
    }
    for (const task of gangs) {
      const members = [...task.runningContainers!].sort((a, b) => a.seq - b.seq);
      this.judge(draft, task, members);
    }
  }

  private judge(draft: Draft, { app }: Task, members: Container[]): void {
    // A job that is about to be preempted, or is lost, ends for that reason.
    if (members.some((member) => isWarned(member) || isStranded(member))) return;
    const timeout = app.queue!.settings.idleGpuTimeout;
    const readings = members.flatMap((member) => {
      const reading = this.readings.get(member);
      return reading && Math.abs(draft.nowMs - reading.atMs) <= freshMs ? reading : [];
    });
    const reason = reasonToClear(members[0]!, readings, timeout);
    if (reason) for (const member of members) clear(draft, member, reason);
    if (timeout === 0 || readings.length < members.length || (reason && reason !== 'setting')) return;

    const seconds = readings.reduce((least, { idleSeconds }) => Math.min(least, idleSeconds), Infinity);
    const warning = members[0]!.gpuUse?.warning;
    if (!warning && seconds >= timeout / 2) {
      for (const member of members)
        draft.emit({ type: 'container.idle', cause: member.seq, ...named(member), seconds, timeout });
    } else if (warning && seconds >= warning.seconds + timeout / 2 && draft.nowMs >= idleStopAtMs(warning)) {
      for (const member of members)
        stopContainer(draft, member, { reason: 'idle-gpu' }, { cause: member.gpuUse!.warning!.seq });
    }
  }
}

/** The limit also keeps a node that contradicts itself from writing more than one warning in half a timeout. */
function readingOf({ gpuUse, startedAtMs }: Container, report: GpuReport | undefined, atMs: number): Reading {
  const mostSeconds = (atMs - (gpuUse?.cleared?.atMs ?? startedAtMs)) / 1000;
  return {
    idleSeconds: Math.min(report?.idle ?? 0, mostSeconds),
    isUnread: !report || !!report.unread,
    atMs,
  };
}

function reasonToClear(
  { gpuUse }: Container,
  readings: Reading[],
  timeout: number,
): ContainerCleared['reason'] | undefined {
  const warning = gpuUse?.warning;
  if (!warning) return undefined;
  const broken = readings.find(({ idleSeconds }) => idleSeconds < warning.seconds);
  if (broken) return broken.isUnread ? 'unread' : 'used';
  return warning.timeout === timeout ? undefined : 'setting';
}

function clear(draft: Draft, container: Container, reason: ContainerCleared['reason']): void {
  const cause = container.gpuUse?.warning?.seq;
  if (cause) draft.emit({ type: 'container.cleared', cause, ...named(container), reason });
}
