import { type Proposal, endsAtMs } from '#core/cluster/claims';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { Hold } from '#core/cluster/entities';
import { containerId } from '#core/cluster/lookup';
import type { Placer } from '#core/placement/placer';
import { fitsGuarantee } from '#core/placement/rules/guarantee';
import { wholeAskOf } from '#core/placement/rules/limit-hold';
import {
  type AcceptedProposal,
  ProposalValidator,
  askingTaskOf,
  reviewClaims,
} from '#core/preemption/review';
import { applyStep, endHold, placeHold, reserveRoom, yieldHolds } from './apply-step';
import { endAppsIfDone } from './end-app';
import { stopContainer } from './end-container';

function accept(
  draft: Draft,
  proposal: Proposal,
  { ask, spots, yielding, victims, deadlineMs, justification }: AcceptedProposal,
): void {
  const grace = (deadlineMs - draft.nowMs) / 1000;
  const cause = draft.emit({ type: 'preemption.accepted', cause: proposal.seq, grace, ...justification });
  for (const victim of victims)
    draft.emit({ type: 'container.warned', cause, container: containerId(victim), app: victim.task.app.id });
  const { task, reservation, requirements } = ask;
  // An ask that is larger than its guarantee would only idle that much, since its lender takes back all the rest.
  const isFutile = ({ task: holder, account: { leaf } }: Hold): boolean =>
    task !== undefined && leaf !== ask.leaf && !fitsGuarantee(draft.state, leaf, [], wholeAskOf(holder));
  yieldHolds(draft, yielding, ask.leaf.queue, new Set(yielding.filter(isFutile).map(({ task }) => task)));
  for (const hold of task?.holds.filter(({ claim }) => !claim) ?? []) {
    if (task!.holds.length + spots.length > task!.pending) endHold(draft, hold, 'yielded');
  }
  for (const spot of spots) {
    if (task) placeHold(draft, task, spot, cause);
    else reserveRoom(draft, reservation!, requirements.shape, spot, cause);
  }
}

/** As before a grant, an ask that the claim would leave too little under a limit holds room there first. */
function keepTurnsAhead(draft: Draft, placer: Placer, { event }: Proposal): void {
  const task = askingTaskOf(draft.state, event);
  if (!task) return;
  for (let step; (step = placer.limitHoldAheadOf(task, draft.nowMs));) applyStep(draft, step);
}

/** Accepts or rejects each open proposal as a whole, until the commit is full. */
export function answerProposals(draft: Draft, placer: Placer, isFull: () => boolean): void {
  const { state, nowMs } = draft;
  if (state.proposals.size === 0) return;
  const validator = new ProposalValidator(state, nowMs);
  for (const proposal of [...state.proposals.values()]) {
    keepTurnsAhead(draft, placer, proposal);
    const verdict = validator.validate(proposal);
    if (typeof verdict === 'string')
      draft.emit({ type: 'preemption.rejected', cause: proposal.seq, reason: verdict });
    else accept(draft, proposal, verdict);
    if (isFull()) return;
  }
}

/**
 * A review goes through every claim and victim. Up to `maxReviewedAtOnce` of them, it follows each event. Past that it
 * rests in proportion, so that it takes a small part of the scheduler's time. A deadline always ends the rest.
 */
const maxReviewedAtOnce = 512;
const restMsEach = 0.25;

/**
 * Carries out accepted preemptions: spares the victims that are no longer needed, and stops the rest when their
 * grace is over.
 */
export class ClaimEnforcer {
  private reviewed = { seq: -1, untilMs: 0 };
  private restMs = 0;
  private seenMs = 0;
  private restsUntilMs = 0;
  /** The first deadline of a running victim, as of the position `seq`. */
  private first = { seq: -1, deadlineMs: 0 };

  constructor(private readonly state: Cluster) {}

  get nextAtMs(): number {
    const { state, reviewed } = this;
    if (state.claims.size + state.warned.size === 0) return Infinity;
    if (reviewed.seq === state.seq) return reviewed.untilMs;
    // A clock that was set back must not make the rest longer.
    const rests = this.restMs > 0 && this.restsUntilMs <= Math.max(state.atMs, this.seenMs) + this.restMs;
    return rests ? Math.min(this.restsUntilMs, this.firstDeadlineMs()) : 0;
  }

  /**
   * A review is costly, so while placement has more to do (`settled` is false) it runs only at a deadline. Returns
   * whether it wrote anything.
   */
  review(draft: Draft, settled: boolean): boolean {
    const { state } = this;
    this.seenMs = draft.nowMs;
    if (this.nextAtMs > draft.nowMs || (!settled && this.firstDeadlineMs() > draft.nowMs)) return false;
    const before = state.seq;
    const { withdrawn, spared, due } = reviewClaims(state, draft.nowMs);
    for (const { claim, reason } of withdrawn)
      draft.emit({ type: 'preemption.withdrawn', cause: claim.seq, reason });
    for (const container of spared) {
      const [cause, app] = [container.warning!.seq, container.task.app.id];
      draft.emit({ type: 'container.spared', cause, container: containerId(container), app });
    }
    for (const container of due) {
      // A full commit may have left its timer for the next one.
      if (endsAtMs(container) <= draft.nowMs)
        stopContainer(draft, container, { reason: 'timeout' }, { cause: container.seq });
      else stopContainer(draft, container, { reason: 'preempted' }, { cause: container.warning!.seq });
    }
    endAppsIfDone(draft, due);

    let size = state.warned.size;
    for (const { holds } of state.claims.values()) size += Math.max(1, holds.length);
    this.restMs = size > maxReviewedAtOnce ? Math.ceil(size * restMsEach) : 0;
    this.restsUntilMs = draft.nowMs + this.restMs;
    this.reviewed = { seq: before, untilMs: this.firstDeadlineMs() };
    return state.seq > before;
  }

  private firstDeadlineMs(): number {
    if (this.first.seq === this.state.seq) return this.first.deadlineMs;
    let firstMs = Infinity;
    for (const { warning, state } of this.state.warned)
      if (state === 'running') firstMs = Math.min(firstMs, warning!.deadlineMs);
    this.first = { seq: this.state.seq, deadlineMs: firstMs };
    return firstMs;
  }
}
