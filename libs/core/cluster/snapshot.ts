import { createHash } from 'node:crypto';
import type { Amounts } from '#contracts';
import type { Kind } from '#core/resources/kinds';
import type { MixFacts } from './ask-mix';
import { type BudgetFacts, budgetFacts } from './budget-facts';
import type { PreemptionClaim, Proposal } from './claims';
import type { Cluster } from './cluster';
import type { CredentialFacts } from './credentials';
import type { AutoCreatedQueue, Hold, LimitHold, Node } from './entities';
import type { NodeFacts } from './evolve/nodes';
import type { ReservationFacts } from './evolve/reservations';
import type { PastUsage } from './past-usage';
import type { Reservation, ReservedRoom } from './reservations';
import { type AppTable, appTable } from './tables/app-table';
import { type ContainerTable, containerTable } from './tables/container-table';
import type { Uids } from './uids';

/**
 * Raise this with any change to the types below or in `tables`. A snapshot of another format is skipped, and the log is replayed
 * instead.
 */
export const snapshotFormat = 13;

const factsPerPart = 5000;

export type ClusterFacts = Pick<
  Cluster,
  'seq' | 'atMs' | 'epoch' | 'config' | 'configSources' | 'versions' | 'retiredThrough'
> & { kinds: Kind[]; made: AutoCreatedQueue[] };

// Each type below omits what `restore.ts` rebuilds or looks up. So a new field of an entity does not compile
// until it is either saved or listed here.

export type HoldFacts = Omit<Hold, 'task' | 'node' | 'account' | 'shape' | 'claim'> & {
  app: string;
  task: number;
  node: string;
  claim: number | undefined;
};

export type LimitHoldFacts = Omit<LimitHold, 'task' | 'account'> & {
  app: string;
  task: number;
  queue: string;
};

export type ClaimFacts = Omit<PreemptionClaim, 'holds' | 'reserved' | 'victims'>;

export type RoomFacts = Omit<ReservedRoom, 'reservation' | 'node' | 'leaf' | 'shape' | 'claim'> & {
  reservation: string;
  node: string;
  resources: Amounts;
  claim: number | undefined;
};

/** The past usage of a queue (`user` is null), or of a user in it. */
export type PastUsageFacts = [partition: string, queue: string, user: string | null, past: PastUsage];

export type SnapshotPart =
  | { cluster: ClusterFacts }
  | Pick<Cluster, 'restores'>
  | Pick<Cluster, 'ruleChanges'>
  | Pick<Cluster, 'clock'>
  | { mix: MixFacts }
  | { credentials: CredentialFacts }
  | { uids: Uids['facts'] }
  | { nodes: NodeFacts[] }
  | { apps: AppTable }
  | { containers: ContainerTable }
  | { reservations: ReservationFacts[] }
  | { proposals: Proposal[] }
  | { claims: ClaimFacts[] }
  | { rooms: RoomFacts[] }
  | { holds: HoldFacts[] }
  | { limitHolds: LimitHoldFacts[] }
  | { budgets: BudgetFacts }
  | { pasts: PastUsageFacts[] };

function nodeFacts({
  id,
  seq,
  changed,
  state,
  silent,
  description,
  formerCapacity,
  assignedPartition,
  drain,
  maintenance,
  stranded,
}: Node): NodeFacts {
  return {
    id,
    seq,
    changed,
    state,
    silent,
    description,
    formerCapacity,
    assignedPartition,
    drain,
    maintenance,
    stranded,
  };
}

function holdFacts({
  seq,
  task,
  node,
  binding,
  counted,
  sinceMs,
  stalls,
  gainedAtMs,
  claim,
}: Hold): HoldFacts {
  return {
    seq,
    app: task.app.id,
    task: task.ordinal,
    node: node.id,
    binding,
    counted,
    sinceMs,
    stalls,
    gainedAtMs,
    claim: claim?.seq,
  };
}

function limitHoldFacts({
  seq,
  task,
  account,
  limit,
  resource,
  stalls,
  gainedAtMs,
}: LimitHold): LimitHoldFacts {
  return {
    seq,
    app: task.app.id,
    task: task.ordinal,
    queue: account.queue.path,
    limit,
    resource,
    stalls,
    gainedAtMs,
  };
}

function claimFacts({ seq, reason, deadlineMs, begun }: PreemptionClaim): ClaimFacts {
  return { seq, reason, deadlineMs, begun };
}

function reservationFacts(reservation: Reservation): ReservationFacts {
  const { id, seq, changed, user, queuePath, created, definition, slots, offsetMs, state, message } =
    reservation;
  return { id, seq, changed, user, queuePath, created, definition, slots, offsetMs, state, message };
}

function roomFacts({ seq, reservation, node, shape, binding, sinceMs, claim }: ReservedRoom): RoomFacts {
  return {
    seq,
    reservation: reservation.id,
    node: node.id,
    resources: shape.amounts,
    binding,
    sinceMs,
    claim: claim?.seq,
  };
}

const byName = <Value>([a]: [string, Value], [b]: [string, Value]): number => (a < b ? -1 : 1);

function* pastUsagesOf(state: Cluster): Generator<PastUsageFacts> {
  for (const [name, { accounts }] of [...state.partitions].sort(byName)) {
    for (const queue of state.queues.values()) {
      const { past, pastByUser = [] } = accounts.get(queue) ?? {};
      if (past) yield [name, queue.path, null, past];
      for (const [user, own] of [...pastByUser].sort(byName)) yield [name, queue.path, user, own];
    }
  }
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

function* partsOf(state: Cluster): Generator<SnapshotPart> {
  const { seq, atMs, epoch, config, configSources, versions, retiredThrough } = state;
  const [kinds, made] = [state.kinds.list, [...state.autoCreated.values()]];
  yield { cluster: { seq, atMs, epoch, config, configSources, versions, retiredThrough, kinds, made } };
  if (state.restores.length > 0) yield { restores: state.restores };
  if (state.ruleChanges.length > 0) yield { ruleChanges: state.ruleChanges };
  const { step, settings, gaps } = state.clock;
  if (step || settings.length + gaps.length > 0) yield { clock: { step, settings, gaps } };
  if (state.mix.common.length > 0) yield { mix: state.mix.facts };
  if (state.credentials.changed > 0) yield { credentials: state.credentials.facts };
  if (state.uids.facts.length > 0) yield { uids: state.uids.facts };
  for (const nodes of inChunks(state.nodes.values(), nodeFacts)) yield { nodes };
  for (const booked of [state.reservations, state.pastReservations]) {
    for (const reservations of inChunks(booked.values(), reservationFacts)) yield { reservations };
  }
  for (const proposals of inChunks(state.proposals.values(), (facts) => facts)) yield { proposals };
  for (const claims of inChunks(state.claims.values(), claimFacts)) yield { claims };
  for (const rooms of inChunks(state.reservedRooms.values(), roomFacts)) yield { rooms };
  for (const apps of inChunks(state.apps.values(), (app) => app)) yield { apps: appTable(apps) };
  const nodePlaces = new Map([...state.nodes.keys()].map((id, place) => [id, place]));
  for (const containers of inChunks(state.containersByAge.after(0), (container) => container))
    yield { containers: containerTable(containers, nodePlaces) };
  for (const holds of inChunks(state.holds.values(), holdFacts)) yield { holds };
  for (const limitHolds of inChunks(state.limitHolds.values(), limitHoldFacts)) yield { limitHolds };
  for (const pasts of inChunks(pastUsagesOf(state), (facts) => facts)) yield { pasts };
  const budgets = budgetFacts(state);
  if (budgets) yield { budgets };
}

/**
 * The state as JSON parts in a canonical order, without the indexes and sums that can be rebuilt. Take it between
 * commits.
 */
export function* snapshotOf(state: Cluster): Generator<string> {
  for (const part of partsOf(state)) yield JSON.stringify(part);
}

export function digestOf(state: Cluster): string {
  const hash = createHash('sha256');
  for (const part of snapshotOf(state)) hash.update(part);
  return hash.digest('hex');
}
