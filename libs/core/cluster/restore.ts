import type { TaskRecord } from '#contracts';
import { Kinds } from '#core/resources/kinds';
import { accountOf } from './accounts';
import { AskMix } from './ask-mix';
import { restoreBudgets } from './budget-facts';
import { Cluster } from './cluster';
import { Credentials } from './credentials';
import type { App, Container, Node, Task } from './entities';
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
  ClusterFacts,
  HoldFacts,
  LimitHoldFacts,
  PastUsageFacts,
  RoomFacts,
  SnapshotPart,
} from './snapshot';
import type { AppRow, AppTable, TaskRow } from './tables/app-table';
import type { ContainerTable } from './tables/container-table';
import { readColumns } from './tables/packed-columns';
import { Uids } from './uids';

function restoreCluster({ kinds, config, versions, made, ...facts }: ClusterFacts): Cluster {
  const state = Object.assign(new Cluster(new Kinds(kinds)), facts);
  for (const seq of versions) state.versions.push(seq);
  for (const queue of made) state.autoCreated.set(queue.path, queue);
  configure(state, config);
  return state;
}

function restoreTask(state: Cluster, app: App, row: TaskRow, records: TaskRecord[]): void {
  const [record, setAt, nextIndex, done, failed, waitingSinceMs, rare] = row;
  const task = Object.assign(addTask(state, app, records[record]!, setAt), rare) as Task;
  task.nextIndex = nextIndex;
  task.done = done;
  task.failed = failed;
  task.waitingSinceMs = waitingSinceMs ?? undefined;
  task.delayed = rare.delayed && new Map(rare.delayed.map((retry) => [retry.index, retry]));
  recountPending(state, task);
}

function restoreApp(state: Cluster, row: AppRow, { submissions, records }: AppTable): void {
  const [
    seq,
    changed,
    id,
    by,
    fingerprint,
    place,
    appState,
    priority,
    submittedAtMs,
    startedAtMs,
    tasks,
    rare,
  ] = row;
  const submission = { ...submissions[place]!, app: id, by, fingerprint };
  const { queuePath = submission.queue, reservation, awaits, hasMaster, formerKinds, ...facts } = rare;
  const queue = facts.closedAtMs === undefined ? state.queues.get(queuePath) : undefined;
  const app = Object.assign(addApp(state, submission, seq, submittedAtMs, queue), facts);
  app.changed = changed;
  app.queuePath = queuePath;
  app.state = appState;
  app.priority = priority;
  app.gate = facts.gate;
  app.startedAtMs = startedAtMs ?? undefined;
  if (awaits) beginAwaiting(state, app, awaits);
  if (reservation !== undefined) setReservation(app, state.reservations.get(reservation));
  for (const task of tasks) restoreTask(state, app, task, records);
  if (formerKinds) holdKinds(state, app, formerKinds);
  if (!queue) addBytes(state, app, textBytes(app.message));
  if (hasMaster) app.master = app.tasks[0];
  countRunnable(state, app, 1);
}

/** Oldest first: those that are as they were granted, and the others. */
interface RestoredContainers {
  unchanged: Container[];
  changed: Container[];
}

function restoreContainers(
  state: Cluster,
  table: ContainerTable,
  nodes: Node[],
  restored: RestoredContainers,
): void {
  const { bindings, endings } = table;
  const columns = readColumns(table.columns);
  const tasks = table.tasks.map(([app, ordinal]) => state.apps.get(app)!.tasks[ordinal]!);
  let [seq, atMs] = [0, 0];
  // Each column must be read once for each container.
  for (let place = 0; place < table.count; place++) {
    seq += columns.seq.next();
    atMs += columns.startedAtMs.next();
    const task = tasks[columns.task.next()]!;
    const rare = table.rare[place];
    const where = columns.nodeId.next();
    const binding = columns.binding.next();
    const shape = rare?.size ? state.shapeOf(rare.size.resources, rare.size.devices) : task.shape;
    const container = newContainer(
      { seq, epoch: columns.epoch.next(), atMs },
      { task, shape, maxRuntime: columns.maxRuntime.next() ?? undefined },
      {
        index: columns.index.next(),
        attempt: columns.attempt.next(),
        failures: columns.failures.next(),
        setbacks: undefined,
      },
      typeof where === 'string' ? where : nodes[where]!.id,
      binding < 0 ? undefined : bindings[binding],
    );
    container.changed += columns.changed.next();
    const endingPlace = columns.ending.next();
    const lastedMs = columns.endedAtMs.next();
    if (endingPlace >= 0) {
      const ending = endings[endingPlace]!;
      container.state = ending.state;
      container.reason = ending.reason;
      container.exitCode = ending.exitCode;
    }
    if (rare) {
      const { size: _size, warning, ...facts } = rare;
      Object.assign(container, facts);
      if (warning) setWarning(state, container, warning);
    }
    state.containersByAge.add(seq, container);
    (container.changed === seq ? restored.unchanged : restored.changed).push(container);
    if (container.state === 'ended') {
      container.endedAtMs = atMs + lastedMs;
      state.footprint.endedBytes += bytesOfEnded(container);
    } else {
      listLive(container);
      chargeContainer(state, container, nodes[where as number]!);
    }
  }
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

function restoreOrderOfChanges(state: Cluster, { unchanged, changed }: RestoredContainers): void {
  const byChanged = (a: { changed: number }, b: { changed: number }): number => a.changed - b.changed;
  for (const app of [...state.apps.values()].sort(byChanged)) {
    app.owner.apps.add(app.changed, app);
    if (app.closedAtMs !== undefined) state.closedApps.push(app);
  }
  const list = (container: Container): void => {
    const { app } = container.task;
    app.containers.add(container.changed, container);
    app.owner.containers.add(container.changed, container);
    if (container.state === 'ended') state.endedContainers.push(container);
  };
  let next = 0;
  changed.sort(byChanged);
  for (const container of unchanged) {
    while (next < changed.length && changed[next]!.changed <= container.seq) list(changed[next++]!);
    list(container);
  }
  changed.slice(next).forEach(list);
}

/** Builds a state from the parts of `snapshotOf`, given one at a time and in order. */
export class SnapshotReader {
  private state = new Cluster();
  private nodes: Node[] | undefined;
  private readonly containers: RestoredContainers = { unchanged: [], changed: [] };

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
    else if ('apps' in part) for (const row of part.apps.rows) restoreApp(this.state, row, part.apps);
    else if ('reservations' in part) for (const facts of part.reservations) addReservation(this.state, facts);
    else if ('proposals' in part)
      for (const facts of part.proposals) this.state.proposals.set(facts.seq, facts);
    else if ('claims' in part) for (const facts of part.claims) addClaim(this.state, facts);
    else if ('rooms' in part) for (const facts of part.rooms) restoreRoom(this.state, facts);
    else if ('holds' in part) for (const facts of part.holds) restoreHold(this.state, facts);
    else if ('limitHolds' in part) for (const facts of part.limitHolds) restoreLimitHold(this.state, facts);
    else if ('budgets' in part) restoreBudgets(this.state, part.budgets);
    else if ('pasts' in part) for (const facts of part.pasts) restorePastUsage(this.state, facts);
    else
      restoreContainers(
        this.state,
        part.containers,
        (this.nodes ??= [...this.state.nodes.values()]),
        this.containers,
      );
  }

  finish(): Cluster {
    restoreOrderOfChanges(this.state, this.containers);
    return this.state;
  }
}
