import type { EndReason } from '#contracts';
import { isWarned } from '#core/cluster/claims';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { App, Container } from '#core/cluster/entities';
import { hasEnded } from '#core/cluster/tasks';
import type { Watcher } from '#core/cluster/watcher';
import { endAppsIfDone } from '#core/commands/end-app';
import { type ContainerEnding, endContainer, stopContainer } from '#core/commands/end-container';
import type { Refusals } from './refusals';
import type { AppAction, Run, Script } from './scenario';
import type { ScheduledAction, Timetable } from './timetable';

/** Simulates nodes and apps: containers end when their time is up, and apps repeat their recorded actions. */
export class Actors implements Watcher {
  private readonly endings = new Map<Container, ScheduledAction>();
  /** What each app will do by itself, last first. */
  private readonly ownActs = new Map<App, { acts: AppAction[]; next?: ScheduledAction }>();
  private readonly ended: Container[] = [];

  constructor(
    private readonly state: Cluster,
    private readonly scenario: Script,
    private readonly timetable: Timetable,
    private readonly refusals: Refusals,
  ) {
    for (const app of state.apps.values()) if (!hasEnded(app)) this.adopt(app);
    for (const node of state.nodes.values())
      for (const container of node.containers) this.containerChanged(container);
  }

  adopt(app: App): void {
    const acts = this.scenario.jobs.get(app.id)?.acts ?? [];
    const early = acts.filter(({ afterStartMs }) => afterStartMs === undefined);
    for (const act of early) this.timetable.add({ ...act, run: (draft) => this.perform(draft, app, act) });
    if (early.length === acts.length) return;
    this.ownActs.set(app, { acts: acts.filter(({ afterStartMs }) => afterStartMs !== undefined).reverse() });
    this.planOwnAct(app);
  }

  appChanged(app: App): void {
    if (!hasEnded(app)) return;
    const next = this.ownActs.get(app)?.next;
    if (next) this.timetable.cancel(next);
    this.ownActs.delete(app);
  }

  containerChanged(container: Container): void {
    const planned = this.endings.get(container);
    // A spared process has had its signal, and answers it all the same.
    if (planned && container.state === 'running' && container.warning && !isWarned(container)) return;
    if (planned) this.timetable.cancel(planned);
    this.endings.delete(container);
    if (container.state === 'ended') return;
    this.planOwnAct(container.task.app);
    const run = this.plannedRunOf(container);
    if (!run) return;
    const keep = (draft: Draft): void => this.end(draft, container, run.ending);
    const atMs = container.startedAtMs + run.ms;
    this.endings.set(container, this.timetable.add({ atMs, batch: run.batch, run: keep }));
  }

  /** Call after each batch: an app's end must not kill a container whose own result is in it. */
  endApps(draft: Draft): void {
    endAppsIfDone(draft, this.ended.splice(0));
  }

  private plannedRunOf(container: Container): Run | undefined {
    const { jobs, reactionTimes } = this.scenario;
    const ageMs = this.state.atMs - container.startedAtMs;
    const after = (ms: number, reason: EndReason): Run => ({ ms: ageMs + ms, ending: { reason }, batch: 0 });
    if (container.state === 'stopping') return after(reactionTimes.stopMs(container), 'killed');
    const run = jobs.get(container.task.app.id)?.runOf(container);
    const yieldMs = isWarned(container) ? reactionTimes.yieldMs(container) : Infinity;
    return ageMs + yieldMs < (run?.ms ?? Infinity) ? after(yieldMs, 'preempted') : run;
  }

  private end(draft: Draft, container: Container, ending: ContainerEnding): void {
    const end = ending.reason === 'released' || ending.reason === 'idle-gpu' ? stopContainer : endContainer;
    end(draft, container, ending, { by: container.nodeId });
    this.ended.push(container);
  }

  private planOwnAct(app: App): void {
    const own = this.ownActs.get(app);
    if (!own || own.next || app.startedAtMs === undefined) return;
    const act = own.acts.pop();
    if (!act) return void this.ownActs.delete(app);
    const keep = (draft: Draft): void => {
      own.next = undefined;
      this.perform(draft, app, act);
      this.planOwnAct(app);
    };
    own.next = this.timetable.add({ atMs: app.startedAtMs + act.afterStartMs!, batch: act.batch, run: keep });
  }

  private perform(draft: Draft, app: App, act: AppAction): void {
    if (!hasEnded(app)) this.refusals.attempt('change', `app ${app.id}`, () => act.apply(draft, app));
  }
}
