import { limits } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { App, Container } from '#core/cluster/entities';
import { hasEnded } from '#core/cluster/tasks';
import type { Watcher } from '#core/cluster/watcher';
import { DeadlineQueue } from '#core/collections/deadline-queue';

const forgivenPerSecond = 5;
/** Failures beyond these cost no further pauses, so that an app gets over a mass failure within minutes. */
const maxFailuresCounted = 5 * limits.failuresInBurst;
const [firstPauseSeconds, longestPauseSeconds] = [10, 60];
/** After this long without a pause, the next is a first one again. */
const calmMs = 600_000;

interface Failures {
  count: number;
  countedAtMs: number;
  lastPause?: { atMs: number; seconds: number };
}

/** Members that are stopped with their gang count, since they all start again. A release is the app's own request. */
function hasFailed({ reason, exitCode, error }: Container): boolean {
  if (reason === 'exited') return exitCode === undefined ? error !== undefined : exitCode !== 0;
  return reason === 'timeout' || reason === 'out-of-memory' || reason === 'idle-gpu' || reason === 'killed';
}

/**
 * Pauses an app whose containers fail as fast as they start. The delay before a retry is per index, so ten million
 * indexes would otherwise keep the log busy for ever. A pause is in the log; the counts start afresh under a new
 * leader. Add it to the state's watchers.
 */
export class FailurePauses implements Watcher {
  private readonly failures = new Map<App, Failures>();
  private readonly due = new DeadlineQueue<App>();

  constructor(private readonly state: Cluster) {
    for (const app of state.apps.values()) if (app.pause) this.appChanged(app);
  }

  get nextAtMs(): number {
    return this.due.nextAtMs;
  }

  appChanged(app: App): void {
    if (app.pause) this.due.set(app, app.pause.untilMs, [app.seq, 0]);
    else if (hasEnded(app)) {
      this.due.remove(app);
      this.failures.delete(app);
    }
  }

  containerChanged(container: Container): void {
    const { app } = container.task;
    if (container.state !== 'ended' || hasEnded(app)) return;
    const { atMs } = this.state;
    let failures = this.failures.get(app);
    if (!hasFailed(container)) {
      if (failures && container.reason === 'exited') failures.count = Math.max(0, failures.count - 1);
      return;
    }
    if (!failures) this.failures.set(app, (failures = { count: 0, countedAtMs: atMs }));
    const forgiven = (Math.max(0, atMs - failures.countedAtMs) / 1000) * forgivenPerSecond;
    failures.count = Math.min(maxFailuresCounted, Math.max(0, failures.count - forgiven) + 1);
    failures.countedAtMs = atMs;
    if (failures.count >= limits.failuresInBurst && !app.pause) this.due.set(app, 0, [app.seq, 0]);
  }

  /** Pauses or resumes one app. Returns false if none is due. */
  takeStep(draft: Draft): boolean {
    const app = this.due.takeDue(draft.nowMs);
    if (!app) return false;
    const failures = this.failures.get(app);
    if (failures && failures.count >= limits.failuresInBurst) {
      const { lastPause: last } = failures;
      const isRepeat = last && draft.nowMs - last.atMs < calmMs;
      const seconds = isRepeat ? Math.min(2 * last.seconds, longestPauseSeconds) : firstPauseSeconds;
      failures.count -= limits.failuresInBurst;
      failures.lastPause = { atMs: draft.nowMs, seconds };
      draft.emit({ type: 'app.paused', cause: app.changed, app: app.id, seconds });
    } else if (app.pause) draft.emit({ type: 'app.resumed', cause: app.pause.seq, app: app.id });
    return true;
  }
}
