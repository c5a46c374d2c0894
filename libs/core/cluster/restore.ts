import { Kinds } from '#core/resources/kinds';
import { accountOf } from './accounts';
import { AskMix } from './ask-mix';
import { restoreBudgets } from './budget-facts';
import { Cluster } from './cluster';
import { Credentials } from './credentials';
import { addApp, setReservation } from './evolve/apps';
import { chargeContainer } from './evolve/charges';
import { configure } from './evolve/configuration';
import { newContainer } from './evolve/containers';
import { beginAwaiting } from './evolve/dependencies';
import { addHold } from './evolve/holds';
import { addLimitHold } from './evolve/limit-holds';
import { listLive } from './evolve/live-containers';
import { addNode } from './evolve/nodes';
import { addBytes, holdKinds } from './evolve/owners';
import { addClaim, setWarning } from './evolve/preemption';
import { countRunnable } from './evolve/queue-users';
import { addReservation, addRoom } from './evolve/reservations';
import { addTask, recountPending } from './evolve/tasks';
import { bytesOfEnded, textBytes } from './footprint';
import type {
  AppFacts,
  ClusterFacts,
  ContainerFacts,
  HoldFacts,
  LimitHoldFacts,
  PastUsageFacts,
  RoomFacts,
  SnapshotPart,
} from './snapshot';
import { Uids } from './uids';

function restoreCluster({ kinds, config, versions, made, ...facts }: ClusterFacts): Cluster {
  const state = Object.assign(new Cluster(new Kinds(kinds)), facts);
  for (const seq of versions) state.versions.push(seq);
  for (const queue of made) state.autoCreated.set(queue.path, queue);
  configure(state, config);
  return state;
}

function restoreApp(
  state: Cluster,
  {
    submission,
    seq,
    submittedAtMs,
    hasMaster,
    tasks,
    reservation,
    awaits,
    formerKinds = [],
    ...facts
  }: AppFacts,
): void {
  const queue = facts.closedAtMs === undefined ? state.queues.get(facts.queuePath) : undefined;
  const app = Object.assign(addApp(state, submission, seq, submittedAtMs, queue), facts, {
    gate: facts.gate,
  });
  if (awaits) beginAwaiting(state, app, awaits);
  if (reservation !== undefined) setReservation(app, state.reservations.get(reservation));
  for (const { record, setAt, delayed: retries, ...progress } of tasks) {
    const delayed = retries && new Map(retries.map((retry) => [retry.index, retry]));
    recountPending(state, Object.assign(addTask(state, app, record, setAt), progress, { delayed }));
  }
  holdKinds(state, app, formerKinds);
  if (!queue) addBytes(state, app, textBytes(app.message));
  if (hasMaster) app.master = app.tasks[0];
  countRunnable(state, app, 1);
}

function restoreContainer(state: Cluster, facts: ContainerFacts): void {
  const [seq, epoch, appId, ordinal, nodeId, index, attempt, failures, atMs, rare] = facts;
  const { size, binding, maxRuntime, warning, setbacks, ...ending } = rare;
  const task = state.apps.get(appId)!.tasks[ordinal]!;
  const shape = size ? state.shapeOf(size.resources, size.devices) : task.shape;
  const granted = { task, shape, maxRuntime };
  const container = newContainer(
    { seq, epoch, atMs },
    granted,
    { index, attempt, failures, setbacks },
    nodeId,
    binding,
  );
  Object.assign(container, ending);
  if (warning) setWarning(state, container, warning);
  state.containersByAge.append(seq, container);
  if (container.state === 'ended') {
    state.footprint.endedBytes += bytesOfEnded(container);
    return;
  }
  listLive(container);
  chargeContainer(state, container, state.nodes.get(nodeId)!);
}

function restoreHold(state: Cluster, { app, task, node, claim = 0, ...facts }: HoldFacts): void {
  addHold(state, {
    ...facts,
    claim: state.claims.get(claim),
    task: state.apps.get(app)!.tasks[task]!,
    node: state.nodes.get(node)!,
  });
}

function restoreLimitHold(state: Cluster, { app, task, ...facts }: LimitHoldFacts): void {
  addLimitHold(state, state.apps.get(app)!.tasks[task]!, facts);
}

function restoreRoom(state: Cluster, { reservation, node, resources, claim = 0, ...facts }: RoomFacts): void {
  addRoom(state, {
    ...facts,
    reservation: state.reservations.get(reservation)!,
    node: state.nodes.get(node)!,
    shape: state.shapeOf(resources, Object.keys(facts.binding ?? {}).sort()),
    claim: state.claims.get(claim),
  });
}

function restorePastUsage(state: Cluster, [partition, queue, user, past]: PastUsageFacts): void {
  const account = accountOf(state.partitions.get(partition)!, state.queues.get(queue)!);
  if (user === null) account.past = past;
  else (account.pastByUser ??= new Map()).set(user, past);
}

function restoreOrderOfChanges(state: Cluster): void {
  const byChanged = (a: { changed: number }, b: { changed: number }): number => a.changed - b.changed;
  for (const app of [...state.apps.values()].sort(byChanged)) {
    app.owner.apps.append(app.changed, app);
    if (app.closedAtMs !== undefined) state.closedApps.push(app);
  }
  for (const container of [...state.containersByAge.after(0)].sort(byChanged)) {
    const { app } = container.task;
    app.containers.append(container.changed, container);
    app.owner.containers.append(container.changed, container);
    if (container.state === 'ended') state.endedContainers.push(container);
  }
}

/** Builds a state from the parts of `snapshotOf`, given one at a time and in order. */
export class SnapshotReader {
  private state = new Cluster();

  add(text: string): void {
    const part = JSON.parse(text) as SnapshotPart;
    if ('cluster' in part) this.state = restoreCluster(part.cluster);
    else if ('restores' in part) this.state.restores = part.restores;
    else if ('ruleChanges' in part) this.state.ruleChanges = part.ruleChanges;
    else if ('clock' in part) this.state.clock = part.clock;
    else if ('mix' in part) this.state.mix = new AskMix(part.mix);
    else if ('credentials' in part) this.state.credentials = new Credentials(part.credentials);
    else if ('uids' in part) this.state.uids = new Uids(part.uids);
    else if ('nodes' in part) for (const facts of part.nodes) addNode(this.state, facts);
    else if ('apps' in part) for (const facts of part.apps) restoreApp(this.state, facts);
    else if ('reservations' in part) for (const facts of part.reservations) addReservation(this.state, facts);
    else if ('proposals' in part)
      for (const facts of part.proposals) this.state.proposals.set(facts.seq, facts);
    else if ('claims' in part) for (const facts of part.claims) addClaim(this.state, facts);
    else if ('rooms' in part) for (const facts of part.rooms) restoreRoom(this.state, facts);
    else if ('holds' in part) for (const facts of part.holds) restoreHold(this.state, facts);
    else if ('limitHolds' in part) for (const facts of part.limitHolds) restoreLimitHold(this.state, facts);
    else if ('budgets' in part) restoreBudgets(this.state, part.budgets);
    else if ('pasts' in part) for (const facts of part.pasts) restorePastUsage(this.state, facts);
    else for (const facts of part.containers) restoreContainer(this.state, facts);
  }

  finish(): Cluster {
    restoreOrderOfChanges(this.state);
    return this.state;
  }
}
