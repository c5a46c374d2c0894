import type { HoldEnded, HoldPlaced } from '#contracts';
import { addTo, unitsAt } from '#core/resources/vector';
import { addUsed, releaseUserAccount, retainUserAccount } from '../accounts';
import type { Cluster } from '../cluster';
import type { Container, Hold, QueueAccount } from '../entities';
import { shapeTaken } from '../rules';
import { runsOf } from '../runs';
import { knownTask, touchApp } from './changes';
import { impossible } from './impossible';

export type HoldOrigin = Omit<Hold, 'account' | 'shape'>;

function count(state: Cluster, hold: Hold, sign: 1 | -1): void {
  const { task, node, account, shape, binding, counted, claim } = hold;
  node.room.charge(shape, binding, sign);
  task.app.holds += sign;
  addTo(account.held, shape.vector, sign);
  if (claim) addTo(account.claimed, shape.vector, sign);
  if (counted) {
    addUsed(state, account, shape.vector, sign);
    addTo(account.countedHolds, shape.vector, sign);
  }
  for (let above: QueueAccount | undefined = account.leaf; above; above = above.parent) {
    addTo(above.held, shape.vector, sign);
    if (claim) addTo(above.claimed, shape.vector, sign);
    if (counted) addTo(above.countedHolds, shape.vector, sign);
  }
  for (const watcher of state.watchers) {
    watcher.charged?.(task.app, node, account, sign);
    watcher.holdChanged?.(hold, sign);
  }
}

export function addHold(state: Cluster, origin: HoldOrigin): void {
  const { seq, task, node, binding, counted, claim, sinceMs, stalls, gainedAtMs } = origin;
  // Field by field: a loop over objects that were made by a spread is many times slower.
  const hold: Hold = {
    seq,
    task,
    node,
    binding,
    counted,
    claim,
    sinceMs,
    stalls,
    gainedAtMs,
    shape: shapeTaken(state, origin, task.shape),
    account: retainUserAccount(node.partition, task.app.queueUser!),
  };
  state.holds.set(hold.seq, hold);
  task.holds.push(hold);
  node.holds.push(hold);
  hold.claim?.holds.push(hold);
  count(state, hold, 1);
}

export function dropHold(state: Cluster, hold: Hold): void {
  const { task, node } = hold;
  state.holds.delete(hold.seq);
  task.holds.splice(task.holds.indexOf(hold), 1);
  node.holds.splice(node.holds.indexOf(hold), 1);
  hold.claim?.holds.splice(hold.claim.holds.indexOf(hold), 1);
  if (hold.claim?.holds.length === 0) state.claims.delete(hold.claim.seq);
  count(state, hold, -1);
  releaseUserAccount(state, hold.account);
}

/** Ends the newest of a task's or a node's holds until at most `max` are left. */
export function trimHolds(state: Cluster, holds: Hold[], max: number): void {
  while (holds.length > max) dropHold(state, holds.at(-1)!);
}

export function knownHold(state: Cluster, seq: number): Hold {
  return state.holds.get(seq) ?? impossible(state, `there is no hold ${seq}`);
}

const maxStalledNodes = 8;

export function recordStall(
  state: Cluster,
  { task, stalls, node }: Pick<Hold, 'task' | 'stalls'> & Partial<Pick<Hold, 'node'>>,
  pause: number,
): void {
  task.noHoldUntilMs = state.atMs + pause * 1000;
  if (stalls === undefined) return;
  const { count = 0, nodes = [] } = task.stalls ?? {};
  task.stalls = {
    count: Math.max(count, stalls + 1),
    nodes: node ? [...nodes.filter((id) => id !== node.id), node.id].slice(-maxStalledNodes) : nodes,
  };
}

/**
 * Call before a container gives back its room. Work that comes and goes beside a hold, in what the hold does not
 * lack, must not keep it from stalling behind a container that never ends.
 */
export function recordGain(state: Cluster, { node, shape }: Container): void {
  const { holds } = node!;
  if (holds.length === 0) return;
  let end = 0;
  for (const { first: hold, count } of runsOf(holds)) {
    end += count;
    if (hold.gainedAtMs === state.atMs) continue;
    const lacks = (kind: number): boolean =>
      unitsAt(hold.shape.vector, kind) > 0 && (node!.room.free(kind) < 0 || !!state.kinds.list[kind]!.device);
    if (hold.stalls === undefined || shape.vector.some((units, kind) => units > 0 && lacks(kind)))
      for (const alike of holds.slice(end - count, end)) alike.gainedAtMs = state.atMs;
  }
}

export function holdPlaced(state: Cluster, event: HoldPlaced): void {
  const task = knownTask(state, event.app, event.task);
  const node = state.nodes.get(event.node);
  if (node?.state !== 'running') impossible(state, `node ${event.node} is not running`);
  if (task.holds.length >= task.pending) impossible(state, `task ${event.task} needs no more room`);
  const { seq, atMs } = state;
  const [counted, claim] = [event.counted ?? false, state.claims.get(event.cause)];
  addHold(state, {
    seq,
    task,
    node,
    binding: event.devices,
    counted,
    claim,
    sinceMs: atMs,
    stalls: event.stalls,
    gainedAtMs: atMs,
  });
  touchApp(state, task.app);
}

export function holdEnded(state: Cluster, { cause, reason, pause }: HoldEnded): void {
  const hold = knownHold(state, cause);
  if (pause !== undefined)
    recordStall(state, reason === 'stalled' ? hold : { task: hold.task, stalls: undefined }, pause);
  dropHold(state, hold);
  touchApp(state, hold.task.app);
}
