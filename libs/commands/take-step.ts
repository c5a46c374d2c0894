import { type App, type Cluster, type Draft, type Hold, type Task, nextAttempt } from '#lib/cluster';
import type { Gate, HoldEnding } from '#lib/contracts';
import { type Grant, type Step, withoutHolds } from '#lib/placement';
import type { QueueSettings } from '#lib/queues';

function endHold(draft: Draft, { seq, task, node }: Hold, reason: HoldEnding): void {
  const pause = reason === 'stalled' ? draft.state.config.holds.lapse : undefined;
  draft.emit({
    type: 'hold.ended',
    cause: seq,
    app: task.app.id,
    task: task.record.name,
    node: node.id,
    reason,
    pause,
  });
}

/** Instances are chosen as if the task's own hold, and those behind it, were not there. */
function devicesFor({ task, node, hold }: Grant): Record<string, number[]> | undefined {
  const ignored = hold?.node === node ? node.holds.slice(node.holds.indexOf(hold)) : undefined;
  return ignored ? withoutHolds(ignored, () => node.room.bind(task.shape)) : node.room.bind(task.shape);
}

function grant(draft: Draft, step: Grant): void {
  const { task, node, hold, yielding } = step;
  if (yielding) endHold(draft, yielding, 'yielded');
  const { index, attempt } = nextAttempt(task);
  draft.emit({
    type: 'container.granted',
    cause: task.setAt,
    app: task.app.id,
    task: task.record.name,
    index,
    attempt,
    node: node.id,
    devices: devicesFor(step),
    hold: hold?.seq,
  });
}

function placeHold(draft: Draft, task: Task, node: Grant['node']): void {
  draft.emit({
    type: 'hold.placed',
    cause: task.setAt,
    app: task.app.id,
    task: task.record.name,
    node: node.id,
    devices: node.room.bindWhenFree(task.shape),
    counted: draft.state.config.holds.counted || undefined,
  });
}

/** The gate that an app meets once it has had its turn. */
export function masterGate({ config }: Cluster, leaf: QueueSettings, hasMaster: boolean): Gate | undefined {
  const limited = leaf.masterLimit !== undefined || leaf.written.partitions !== undefined;
  return hasMaster && limited && config.masterLimitOf === 'reach' ? 'master-limit' : undefined;
}

function admit(draft: Draft, app: App): void {
  const gate =
    app.gate === 'app-limit'
      ? masterGate(draft.state, app.queue!.settings, app.master !== undefined)
      : undefined;
  draft.emit({ type: 'app.admitted', cause: app.seq, app: app.id, gate });
}

export function takeStep(draft: Draft, step: Step): void {
  switch (step.kind) {
    case 'grant':
      return grant(draft, step);
    case 'hold':
      return placeHold(draft, step.task, step.node);
    case 'admit':
      return admit(draft, step.app);
    case 'end-holds':
      for (const { hold, reason } of step.endings) endHold(draft, hold, reason);
  }
}
