import type { ContainerEnded, ContainerGranted, ContainerStopping, ContainerStuck } from '#contracts';
import type { Binding } from '#core/resources/shape';
import type { Cluster } from '../cluster';
import type { Attempt, Container, Task } from '../entities';
import { bytesOfEnded } from '../footprint';
import { isStranded } from '../nodes';
import { takeRepeat } from '../repeats';
import { firstAttempt } from '../tasks';
import { closeIfOver } from './apps';
import { settleIndex } from './attempts';
import { knownTask, liveContainer, touchContainer } from './changes';
import { chargeContainer, countStuck, unchargeContainer } from './charges';
import { dropHold, knownHold, recordGain } from './holds';
import { impossible } from './impossible';
import { dropLimitHolds, recordGainUnderLimits } from './limit-holds';
import { listLive, unlistLive } from './live-containers';
import { liftWarning, markClaimBegun } from './preemption';
import { recountPending } from './tasks';

/** Removes an index from those that the task waits for, and returns its attempt. */
function takeIndex(state: Cluster, task: Task, index: number): Attempt {
  if (index >= task.record.count || task.pending === 0) impossible(state, `index ${index} is not wanted`);
  const { indexes } = task.record;
  if (index === (indexes === undefined ? task.nextIndex : indexes[task.nextIndex])) {
    const first = firstAttempt(task);
    task.nextIndex++;
    return first;
  }
  return takeRepeat(task.repeats, index) ?? impossible(state, `index ${index} is not waited for`);
}

/** A running container, granted by the current event, that is not yet charged to anything. */
export function newContainer(
  state: Pick<Cluster, 'seq' | 'epoch' | 'atMs'>,
  task: Pick<Container, 'task' | 'shape' | 'maxRuntime'>,
  { index, attempt, failures, setbacks }: Attempt,
  nodeId: string,
  binding: Binding | undefined,
): Container {
  // What a journal's sweep and an end read comes first, so that it shares a cache line.
  return {
    seq: state.seq,
    changed: state.seq,
    retired: false,
    epoch: state.epoch,
    task: task.task,
    node: undefined,
    account: undefined,
    state: 'running',
    shape: task.shape,
    maxRuntime: task.maxRuntime,
    retimed: undefined,
    backfilled: undefined,
    index,
    attempt,
    failures,
    setbacks,
    binding,
    nodeId,
    port: undefined,
    startedAtMs: state.atMs,
    warning: undefined,
    gpuUse: undefined,
    stopByMs: undefined,
    stuckAtMs: undefined,
    endedAtMs: undefined,
    reason: undefined,
    exitCode: undefined,
    error: undefined,
    usage: undefined,
  };
}

/** An app's other tasks may be placed only while its master runs, so a change to the master concerns them all. */
function recountAround(state: Cluster, task: Task): void {
  if (task !== task.app.master) return recountPending(state, task);
  for (const other of task.app.tasks) recountPending(state, other);
}

export function containerGranted(state: Cluster, event: ContainerGranted): void {
  const task = knownTask(state, event.app, event.task);
  const node = state.nodes.get(event.node);
  if (node?.state !== 'running') impossible(state, `node ${event.node} is not running`);
  const repeat = takeIndex(state, task, event.index);
  if (repeat.attempt !== event.attempt) impossible(state, `attempt ${event.attempt} is not the next`);
  if (event.hold !== undefined) dropHold(state, knownHold(state, event.hold));
  if (task.limitHolds) dropLimitHolds(state, task);

  const granted = { task, shape: task.shape, maxRuntime: task.record.maxRuntime };
  const container = newContainer(state, granted, repeat, node.id, event.devices);
  container.port = event.port;
  container.backfilled = event.backfill;
  state.containersByAge.add(state.seq, container);
  listLive(container);
  chargeContainer(state, container, node);
  task.app.state = 'running';
  task.app.startedAtMs ??= state.atMs;
  recountAround(state, task);
  touchContainer(state, container);
}

export function containerStopping(state: Cluster, event: ContainerStopping): void {
  const container = liveContainer(state, event.container);
  unlistLive(container);
  container.state = 'stopping';
  listLive(container);
  if (event.within !== undefined) container.stopByMs = state.atMs + Math.round(event.within * 1000);
  markClaimBegun(state, container);
  container.reason = event.reason;
  container.exitCode = event.exitCode;
  touchContainer(state, container);
}

/** A stuck victim is no longer its claim's: the claim must do without its room. It still ends as preempted. */
export function containerStuck(state: Cluster, event: ContainerStuck): void {
  const container = liveContainer(state, event.container);
  if (container.state !== 'stopping') impossible(state, `container ${event.container} is not stopping`);
  const wasStuck = container.stuckAtMs !== undefined;
  container.stuckAtMs = state.atMs;
  liftWarning(state, container);
  if (!wasStuck) countStuck(state, container, 1);
  touchContainer(state, container);
}

export function containerEnded(state: Cluster, event: ContainerEnded): void {
  const container = liveContainer(state, event.container);
  const node = container.node!;
  if (isStranded(container) && --node.stranded!.left === 0) node.stranded = undefined;
  unlistLive(container);
  container.state = 'ended';
  markClaimBegun(state, container);
  liftWarning(state, container);
  container.endedAtMs = state.atMs;
  container.reason = event.reason;
  container.exitCode = event.exitCode;
  container.error = event.error;
  container.usage = event.usage;
  container.gpuUse = undefined;
  recordGain(state, container);
  if (state.limitHolds.size > 0) recordGainUnderLimits(state, container);
  unchargeContainer(state, container);
  settleIndex(state, container, event);
  recountAround(state, container.task);
  touchContainer(state, container);
  state.endedContainers.push(container);
  state.footprint.endedBytes += bytesOfEnded(container);
  closeIfOver(state, container.task.app);
}
