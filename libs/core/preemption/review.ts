import type { Justification, RejectionReason } from '#contracts';
import { type PreemptionClaim, type Proposal, allVictimsTaken, isWarned } from '#core/cluster/claims';
import type { Cluster } from '#core/cluster/cluster';
import type { Container, Hold, Node, Task } from '#core/cluster/entities';
import { findContainer } from '#core/cluster/lookup';
import { roomWantedBy, roomsOf } from '#core/cluster/reservations';
import { runsOf } from '#core/cluster/runs';
import { taskNamed } from '#core/cluster/tasks';
import { isAsking } from '#core/placement/diagnosis';
import { AskOrder } from '#core/placement/order';
import { isOverdrawn } from '#core/placement/rules/budget';
import { quotaAgainst } from '#core/placement/rules/quota';
import { anyLimitHoldAgainst } from '#core/placement/rules/user-max-hold';
import type { Spot } from '#core/placement/spots';
import { type StarvedAsk, askOfReservation, askOfTask, unclaimedOf } from './ask';
import { givesWay, heldRoomFor } from './held-room';
import { deadlineOf, policyFor } from './policies/enabled';
import { PreemptionContext } from './policies/policy';
import { Projection } from './projection';
import {
  type Victim,
  applyPlan,
  asVictims,
  inVictimOrder,
  isJustified,
  justificationOf,
  neededVictims,
} from './victims';

export interface AcceptedProposal {
  ask: StarvedAsk;
  spots: Spot[];
  /** The ordinary holds on those nodes that end for it. */
  yielding: Hold[];
  victims: Container[];
  deadlineMs: number;
  justification: Justification;
}

/** The task that a proposal is for, if it still waits. A reservation's proposal has none. */
export function askingTaskOf({ apps }: Cluster, event: Proposal['event']): Task | undefined {
  if (event.reservation !== undefined) return undefined;
  const app = apps.get(event.app);
  const task = app && taskNamed(app, event.task);
  return task && isAsking(task) ? task : undefined;
}

function askOf(projection: Projection, { event }: Proposal, nowMs: number): StarvedAsk | undefined {
  const { state } = projection;
  if (event.reservation !== undefined) {
    const reservation = state.reservations.get(event.reservation);
    const wanted = reservation ? [...roomWantedBy(state, reservation, nowMs).counts.values()] : [];
    const one = wanted.find(({ shape }) => JSON.stringify(shape.amounts) === JSON.stringify(event.resources));
    return one && roomsOf(reservation!, one.shape).length < one.count
      ? askOfReservation(projection, reservation!, one.shape, nowMs)
      : undefined;
  }
  const task = askingTaskOf(state, event);
  return task && unclaimedOf(task) >= event.nodes.length ? askOfTask(projection, task, nowMs) : undefined;
}

const isOnlyObserved = ({ config }: Cluster, { task }: StarvedAsk): boolean =>
  task !== undefined && config.preemption.observeOnly;

/** Goes through the nodes' containers or through all that are warned, whichever are fewer. */
function warnedOn({ warned }: Cluster, nodes: Set<Node>): Container[] {
  const lists = [...nodes].map(({ containers }) => containers);
  return lists.reduce((sum, { size }) => sum + size, 0) < warned.size
    ? lists.flatMap((containers) => [...containers].filter((one) => warned.has(one)))
    : [...warned].filter(({ node }) => nodes.has(node!));
}

/**
 * An ask may rely on room that earlier claims' victims leave over. Its own victims must then not be stopped before
 * those, since those may yet be spared.
 */
function readyAtMs(
  projection: Projection,
  ask: StarvedAsk,
  spots: Spot[],
  victims: Victim[],
  deadlineMs: number,
): number {
  const nodes = new Set(spots.map(({ node }) => node));
  const late = warnedOn(projection.state, nodes).filter(
    ({ state, warning }) => state === 'running' && warning!.deadlineMs > deadlineMs,
  );
  if (late.length === 0) return deadlineMs;
  const kept = [...nodes]
    .flatMap(({ holds, reserved }) => [...holds, ...reserved])
    .filter(({ claim }) => claim && claim.deadlineMs > deadlineMs);
  const undo = (sign: 1 | -1): void => {
    for (const { node, shape, binding } of late) projection.roomOf(node!).charge(shape, binding, sign);
    for (const { node, shape, binding } of kept) projection.roomOf(node).charge(shape, binding, -sign);
  };
  undo(1);
  const fitsAlone = neededVictims(projection, ask, spots, victims) !== undefined;
  undo(-1);
  return fitsAlone
    ? deadlineMs
    : late.reduce((lastMs, { warning }) => Math.max(lastMs, warning!.deadlineMs), 0);
}

/**
 * The scheduler's check of proposals against its own, newer state. Each check assumes those accepted before it, so
 * emit each acceptance before validating the next.
 */
export class ProposalValidator {
  private readonly context: PreemptionContext;

  constructor(
    private readonly state: Cluster,
    private readonly nowMs: number,
  ) {
    this.context = new PreemptionContext(Projection.ofClaims(state), nowMs);
  }

  validate(proposal: Proposal): AcceptedProposal | RejectionReason {
    const { state, context } = this;
    const { projection } = context;
    const { event } = proposal;
    const asked = askOf(projection, proposal, this.nowMs);
    const nodes = event.nodes.flatMap((id) => state.nodes.get(id) ?? []);
    if (asked?.copies !== event.nodes.length || nodes.length < asked.copies || !nodes.every(asked.isInRange))
      return 'gone';
    const deadlineMs = deadlineOf(context, asked, event.reason);
    const [order, { task }] = [new AskOrder(state, asked.leaf.partition, this.nowMs), asked];
    if (task && (quotaAgainst(state, task) ?? anyLimitHoldAgainst(order, task))) return 'unjustified';
    const ask = task ? { ...asked, keptOn: heldRoomFor(order, task, event.reason, deadlineMs) } : asked;
    for (const node of new Set(nodes)) projection.removeEndingBy(node, deadlineMs);
    // A victim that has ended or begun to stop since the proposal need not be taken.
    const live = event.victims
      .flatMap((id) => findContainer(state, id) ?? [])
      .filter((one) => one.state === 'running' && !projection.isGone(one));
    const offered = asVictims(live);
    if (offered.flat().some(isWarned)) return 'gone';

    const wanted = nodes.map((node) => ({ node, binding: undefined }));
    const victims = neededVictims(projection, ask, wanted, offered);
    if (!victims) return 'no-fit';
    const policy = policyFor(context, ask, event.reason, deadlineMs);
    if (!policy || isOnlyObserved(state, ask) || !isJustified(projection, policy, victims))
      return 'unjustified';
    const justification = justificationOf(projection, policy, victims);
    const notBeforeMs = readyAtMs(projection, ask, wanted, victims, deadlineMs);
    return {
      ask,
      spots: applyPlan(projection, ask, wanted, victims),
      yielding: [...new Set(nodes)].flatMap(({ holds }) =>
        holds.filter((hold) => !hold.claim && (!task || givesWay(order, hold, task, event.reason))),
      ),
      victims: victims.flat(),
      deadlineMs: notBeforeMs,
      justification,
    };
  }
}

export interface ClaimReview {
  withdrawn: { claim: PreemptionClaim; reason: RejectionReason }[];
  spared: Container[];
  /** The victims that are still needed, and whose grace period is over. */
  due: Container[];
}

/**
 * The victims that a claim still needs, or why to withdraw it. Its policy is checked once more before the first
 * victim is stopped.
 */
function stillNeeded(context: PreemptionContext, claim: PreemptionClaim): Victim[] | RejectionReason {
  const { state, projection, nowMs } = context;
  const { holds, reserved, deadlineMs } = claim;
  const task = holds[0]?.task;
  if (task && (!isAsking(task) || (task.record.gang && holds.length < task.pending))) return 'gone';
  if (task && (quotaAgainst(state, task) || (isOverdrawn(task) && !claim.begun))) return 'unjustified';
  const ask = task
    ? {
        ...askOfTask(projection, task, nowMs, Math.max(nowMs, deadlineMs)),
        pastUserLimit: allVictimsTaken(claim),
      }
    : askOfReservation(projection, reserved!.reservation, reserved!.shape, nowMs);
  const spots = reserved ? [reserved] : holds;
  const nodes = [...new Set(spots.map(({ node }) => node))];
  for (const node of nodes) projection.removeEndingBy(node, deadlineMs);
  const warned = asVictims([...claim.victims].filter((one) => !projection.isGone(one)));
  const needed = neededVictims(projection, ask, spots, warned);
  if (!needed) return 'no-fit';
  // Room that looks free beside an older hold has been collected for that hold, and spares nobody.
  const isBehindHold =
    task &&
    nodes.some((node) => runsOf(node.holds).some(({ first }) => !first.claim && first.seq < claim.seq));
  const victims = isBehindHold ? inVictimOrder(projection, warned) : needed;
  if (deadlineMs <= nowMs && victims.length > 0 && !claim.begun) {
    const policy = policyFor(context, ask, claim.reason, deadlineMs);
    if (!policy || isOnlyObserved(state, ask) || !isJustified(projection, policy, victims))
      return 'unjustified';
  }
  applyPlan(projection, ask, spots, victims);
  return victims;
}

/** Checks all accepted preemptions again, oldest first, against the current state. */
export function reviewClaims(state: Cluster, nowMs: number): ClaimReview {
  const context = new PreemptionContext(new Projection(state), nowMs);
  const withdrawn: ClaimReview['withdrawn'] = [];
  const toTake = new Set<Container>();
  for (const claim of state.claims.values()) {
    const victims = stillNeeded(context, claim);
    if (typeof victims === 'string') withdrawn.push({ claim, reason: victims });
    else for (const container of victims.flat()) toTake.add(container);
  }
  const warned = [...state.warned]
    .filter((container) => container.state === 'running')
    .sort((a, b) => a.seq - b.seq);
  return {
    withdrawn,
    spared: warned.filter((container) => !toTake.has(container)),
    due: warned.filter((container) => toTake.has(container) && container.warning!.deadlineMs <= nowMs),
  };
}
