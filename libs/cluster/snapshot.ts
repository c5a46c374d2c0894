import { createHash } from 'node:crypto';
import type { Amounts, TaskRecord } from '#lib/contracts';
import type { Kind } from '#lib/resources';
import type { Cluster } from './cluster';
import type { App, Container, Node, Task } from './entities';
import type { NodeFacts } from './evolve/nodes';

/** Raised with any change to the facts below. Snapshots of another format are passed over, never read. */
export const snapshotFormat = 1;

const factsPerPart = 5000;

export type ClusterFacts = Pick<
  Cluster,
  'seq' | 'atMs' | 'epoch' | 'config' | 'configSources' | 'versions' | 'retiredThrough'
> & { kinds: Kind[] };

type TaskFacts = Pick<
  Task,
  'record' | 'setAt' | 'nextIndex' | 'repeats' | 'done' | 'failed' | 'waitingSinceMs' | 'waitingReason'
>;

export type AppFacts = Pick<
  App,
  | 'seq'
  | 'changed'
  | 'submission'
  | 'state'
  | 'message'
  | 'submittedAtMs'
  | 'startedAtMs'
  | 'endedAtMs'
  | 'closedAtMs'
> & { hasMaster: boolean; tasks: TaskFacts[] };

/** What few containers have; the rest is a plain list, since there may be a million. */
export type RareFacts = Partial<
  Pick<
    Container,
    'binding' | 'maxRuntime' | 'changed' | 'state' | 'endedAtMs' | 'reason' | 'exitCode' | 'error'
  >
> & { size?: Pick<TaskRecord, 'devices'> & { resources: Amounts } };

export type ContainerFacts = [
  seq: number,
  epoch: number,
  app: string,
  task: number,
  node: string,
  index: number,
  attempt: number,
  failures: number,
  startedAtMs: number,
  rare: RareFacts,
];

export type Part =
  | { cluster: ClusterFacts }
  | { nodes: NodeFacts[] }
  | { apps: AppFacts[] }
  | { containers: ContainerFacts[] };

function nodeFacts({ id, seq, changed, state, description, assignedPartition }: Node): NodeFacts {
  return { id, seq, changed, state, description, assignedPartition };
}

function taskFacts(task: Task): TaskFacts {
  const { record, setAt, nextIndex, repeats, done, failed, waitingSinceMs, waitingReason } = task;
  return { record, setAt, nextIndex, repeats, done, failed, waitingSinceMs, waitingReason };
}

function appFacts(app: App): AppFacts {
  const { seq, changed, submission, state, message, submittedAtMs, startedAtMs, endedAtMs, closedAtMs } = app;
  const [hasMaster, tasks] = [app.master !== undefined, app.tasks.map(taskFacts)];
  return {
    seq,
    changed,
    submission,
    state,
    message,
    submittedAtMs,
    startedAtMs,
    endedAtMs,
    closedAtMs,
    hasMaster,
    tasks,
  };
}

function containerFacts(container: Container): ContainerFacts {
  const { seq, epoch, task, shape, nodeId, index, attempt, failures, startedAtMs, binding, maxRuntime } =
    container;
  const rare: RareFacts = { binding, maxRuntime };
  if (shape.key !== task.shape.key) {
    rare.size = { resources: shape.amounts, devices: shape.devices.map(({ device }) => device).sort() };
  }
  if (container.state !== 'running') {
    const { changed, state, endedAtMs, reason, exitCode, error } = container;
    Object.assign(rare, { changed, state, endedAtMs, reason, exitCode, error });
  }
  return [seq, epoch, task.app.id, task.ordinal, nodeId, index, attempt, failures, startedAtMs, rare];
}

function* inChunks<Item, Facts>(items: Iterable<Item>, factsOf: (item: Item) => Facts): Generator<Facts[]> {
  let chunk: Facts[] = [];
  for (const item of items) {
    if (chunk.push(factsOf(item)) < factsPerPart) continue;
    yield chunk;
    chunk = [];
  }
  if (chunk.length > 0) yield chunk;
}

function* partsOf(state: Cluster): Generator<Part> {
  const { seq, atMs, epoch, config, configSources, versions, retiredThrough } = state;
  yield {
    cluster: { seq, atMs, epoch, config, configSources, versions, retiredThrough, kinds: state.kinds.list },
  };
  for (const nodes of inChunks(state.nodes.values(), nodeFacts)) yield { nodes };
  for (const apps of inChunks(state.apps.values(), appFacts)) yield { apps };
  for (const containers of inChunks(state.containersByAge.after(0), containerFacts)) yield { containers };
}

/** The recorded facts in a canonical order, with no index or sum. Take it at the end of a commit. */
export function* snapshotOf(state: Cluster): Generator<string> {
  for (const part of partsOf(state)) yield JSON.stringify(part);
}

export function digestOf(state: Cluster): string {
  const hash = createHash('sha256');
  for (const part of snapshotOf(state)) hash.update(part);
  return hash.digest('hex');
}
