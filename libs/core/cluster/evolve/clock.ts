import type { ClockSet, ClockStepped } from '#contracts';
import type { Cluster } from '../cluster';
import type { App, Container } from '../entities';
import { moveSpending } from './budgets';
import { knownReservation } from './reservations';

/** An offset that changes by less is still the same step, so that a clock which is often nudged is followed too. */
const sameStepMs = 60_000;

/** Call before the state has the later commit's position and time. */
export function noteGap({ clock, seq, atMs }: Cluster, untilMs: number): void {
  if (seq === 0) return;
  const lengthMs = untilMs - atMs;
  clock.gaps = [...clock.gaps.filter((gap) => gap.lengthMs > lengthMs), { seq, atMs, lengthMs }];
}

export function clockStepped({ clock, seq, atMs }: Cluster, { offsetMs }: ClockStepped): void {
  const { step } = clock;
  const sinceMs = step && Math.abs(offsetMs - step.offsetMs) < sameStepMs ? step.sinceMs : atMs;
  clock.step = offsetMs === 0 ? undefined : { seq, offsetMs, sinceMs };
}

type TimeKey<Holder> = Extract<keyof Holder, `${string}Ms`>;
type Move = <Holder extends object>(holder: Holder | undefined, ...keys: TimeKey<Holder>[]) => void;

function moveApp(app: App, move: Move): void {
  move(app, 'submittedAtMs', 'startedAtMs', 'endedAtMs', 'closedAtMs');
  move(app.pause, 'untilMs');
  for (const task of app.tasks) {
    move(task, 'waitingSinceMs', 'noHoldUntilMs');
    for (const retry of task.delayed?.values() ?? []) move(retry, 'dueAtMs');
  }
}

function moveContainer(container: Container, move: Move): void {
  move(container, 'startedAtMs', 'stopByMs', 'stuckAtMs', 'endedAtMs');
  move(container.warning, 'deadlineMs', 'sparedAtMs');
  const { counted, warning, cleared } = container.gpuUse ?? {};
  for (const fact of [counted, warning, cleared]) move(fact, 'atMs');
}

/**
 * Moves every time in the state along with the log's, so that all ages and all times left stay as they were. It tells
 * no watcher: whoever keeps times of their own must start afresh.
 */
export function clockSet(state: Cluster, { byMs, after, reservations }: ClockSet): void {
  const afterMs = after?.atMs ?? -Infinity;
  const move: Move = (holder, ...keys) => {
    const times = (holder ?? {}) as Record<string, number | undefined>;
    for (const key of keys) if ((times[key] ?? -Infinity) > afterMs) times[key]! += byMs;
  };
  for (const app of state.apps.values()) moveApp(app, move);
  for (const container of state.containersByAge.after(0)) moveContainer(container, move);
  for (const { drain } of state.nodes.values())
    if (drain && drain.sinceMs > afterMs) move(drain, 'sinceMs', 'untilMs');
  // A window's own times are dates, and stay.
  for (const { maintenance } of state.maintenance.nodes)
    for (const window of maintenance!) move(window, 'startedAtMs');
  for (const hold of state.holds.values()) move(hold, 'sinceMs', 'gainedAtMs');
  for (const hold of state.limitHolds.values()) move(hold, 'gainedAtMs');
  for (const claim of state.claims.values()) move(claim, 'deadlineMs');
  for (const room of state.reservedRooms.values()) move(room, 'sinceMs');
  for (const queue of state.autoCreated.values()) move(queue, 'emptySinceMs');
  for (const { accounts } of state.partitions.values()) {
    for (const { past, pastByUser } of accounts.values())
      for (const own of [past, ...(pastByUser?.values() ?? [])]) move(own, 'atMs');
  }
  for (const id of reservations) knownReservation(state, id).offsetMs += byMs;
  moveSpending(state, byMs);
  const { seq, atMs, clock } = state;
  state.clock = { settings: [...clock.settings, { seq, atMs, byMs, after }], gaps: [] };
}
