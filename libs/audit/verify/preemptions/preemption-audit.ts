import type {
  ContainerEnded,
  ContainerStopping,
  ContainerWarned,
  Event,
  PreemptionAccepted,
  PreemptionProposed,
} from '#contracts';
import { afterSetting } from '../arithmetic/clock';
import type { BudgetAudit } from '../budgets/budget-audit';
import type { DecisionAudit } from '../decision-audit';
import type { EndAudit } from '../ends/end-audit';
import type { AuditedContainer } from '../grants/entries';
import type { Ledger } from '../grants/ledger';
import type { Booking } from '../reservations/booking';
import type { ReservationAudit } from '../reservations/reservation-audit';
import { graceBreachOf, groundBreachOf, isDue } from './grounds';
import { type Claim, exemption, victimBreachOf } from './victim-rules';

/** The version of the rules from which the log tells a container that was handed back from one that was taken. */
const endedByFromRules = 2;

interface Warning {
  seq: number;
  claim: Claim;
  spared: boolean;
}

/** A gang is taken as a whole, whichever of its members was proposed. */
const unitOf = ({ seq, app, task }: AuditedContainer): string =>
  task.gang ? `${app.id} ${task.name}` : `${seq}`;

/** Checks each preemption's ground, grace and victims, and that no container is taken without one, or early. */
export class PreemptionAudit implements DecisionAudit {
  /** Accepted ones. */
  preemptions = 0;
  victims = 0;
  private readonly proposals = new Map<number, PreemptionProposed>();
  /** Those that a warning refers to. */
  private readonly claims = new Map<number, Claim>();
  private readonly warnings = new Map<AuditedContainer, Warning>();
  /** Reservations whose apps have claimed room, which counts as used though the ledger does not show it. */
  private readonly claiming = new WeakSet<Booking>();
  private latest: { claim: Claim; proposed: Set<string>; atMs: number } | undefined;

  constructor(
    private readonly ledger: Ledger,
    private readonly reservations: ReservationAudit,
    private readonly ends: EndAudit,
    private readonly budgets: BudgetAudit,
  ) {}

  take(event: Event, seq: number, atMs: number): string | undefined {
    let breach: string | undefined;
    switch (event.type) {
      case 'preemption.proposed':
        if (!event.observed) this.proposals.set(seq, event);
        break;
      case 'preemption.rejected':
        this.proposals.delete(event.cause);
        break;
      case 'preemption.accepted':
        breach = this.accept(event, seq, atMs);
        return breach && `The preemption broke a rule: ${breach}.`;
      case 'preemption.withdrawn':
        if (this.claims.has(event.cause)) this.claims.get(event.cause)!.withdrawn = true;
        break;
      case 'container.warned':
        breach = this.warn(event, seq, atMs);
        return breach && `Container ${event.container} could not be preempted: ${breach}.`;
      case 'container.spared':
        this.spare(this.ledger.container(event.container));
        break;
      case 'container.stopping':
      case 'container.ended':
        if (this.warnings.size > 0 || event.reason === 'preempted') breach = this.end(event, atMs);
        return breach && `Container ${event.container} was preempted against a rule: ${breach}.`;
      case 'clock.set':
        for (const claim of this.claims.values()) claim.deadlineMs = afterSetting(event, claim.deadlineMs);
        this.latest = undefined;
        break;
      default:
    }
    return undefined;
  }

  private accept(event: PreemptionAccepted, seq: number, atMs: number): string | undefined {
    const { ledger } = this;
    const { config } = ledger.limits;
    const proposal = this.proposals.get(event.cause);
    this.proposals.delete(event.cause);
    if (proposal?.reason !== event.reason) return `no such preemption was proposed at ${event.cause}`;
    const { reason, reservation } = proposal;
    const [booking, asker] = [this.bookingOf(reservation), ledger.apps.get(proposal.app ?? '')];
    if (reason === 'reservation') {
      if (!booking || !isDue(config, booking, atMs)) return 'it served no reservation that was due';
    } else if (booking || !asker?.tasks.has(proposal.task!) || asker.ended) return 'it served no live task';
    const leaf = booking?.queue ?? asker!.queues.at(-1)!;
    const deadlineMs = atMs + Math.round(event.grace * 1000);
    const claim = {
      seq,
      reason,
      leaf,
      asker,
      reservation,
      deadlineMs,
      warnings: 0,
      begun: false,
      withdrawn: false,
    };
    const proposed = new Set(proposal.victims.flatMap((id) => ledger.container(id) ?? []).map(unitOf));
    this.latest = { claim, proposed, atMs };
    const own = this.bookingOf(asker?.reservation);
    if (own) this.claiming.add(own);
    this.preemptions++;
    return (
      groundBreachOf(config, reason, leaf) ??
      (ledger.predatesPreemption ? undefined : graceBreachOf(config, event, booking, atMs))
    );
  }

  private warn(event: ContainerWarned, seq: number, atMs: number): string | undefined {
    const { ledger, latest } = this;
    const victim = ledger.container(event.container);
    if (victim?.app.id !== event.app) return `app ${event.app} had no such container`;
    // A later warning would cut its grace short.
    if (latest?.claim.seq !== event.cause || latest.atMs !== atMs)
      return 'its warning came with no accepted preemption';
    const { claim, proposed } = latest;
    if (!proposed.has(unitOf(victim))) return 'nobody proposed it';
    this.forget(victim);
    this.warnings.set(victim, { seq, claim, spared: false });
    this.claims.set(claim.seq, claim);
    claim.warnings++;
    this.victims++;
    const own = this.bookingOf(victim.app.reservation);
    const booking = own && !this.claiming.has(own) ? own : undefined;
    return victimBreachOf({
      ledger,
      config: ledger.limits.config,
      budgets: this.budgets,
      claim,
      victim,
      booking,
      atMs,
    });
  }

  /** A command cannot unhear its signal, so it may still end as preempted. */
  private spare(container: AuditedContainer | undefined): void {
    const warning = container && this.warnings.get(container);
    if (!warning) return;
    if (container.task.command) warning.spared = true;
    else this.forget(container);
  }

  private end(event: ContainerStopping | ContainerEnded, atMs: number): string | undefined {
    const container = this.ledger.container(event.container);
    const warning = container && this.warnings.get(container);
    if (!warning) return event.reason === 'preempted' ? 'it had no warning' : undefined;
    let breach: string | undefined;
    if (event.reason === 'preempted' && event.cause !== warning.seq) breach = 'its cause is not its warning';
    else if (event.reason === 'preempted' && this.isTaken(event, container, atMs))
      breach = this.stopBreachOf(container, warning, atMs);
    if (!warning.spared) warning.claim.begun = true;
    if (event.type === 'container.ended') this.forget(container);
    return breach;
  }

  /** Whatever ends a warned container counts as preemption. This tells whether Allot took it. */
  private isTaken(
    event: ContainerStopping | ContainerEnded,
    container: AuditedContainer,
    atMs: number,
  ): boolean {
    if (event.type === 'container.stopping') return true;
    if (container.stoppedAs || this.ledger.rules < endedByFromRules) return false;
    const { endedBy } = event;
    // A user's release of a command is an order to stop it, so only its node can end it outright.
    const isHandedBack = container.task.command ? endedBy === container.node.id : endedBy !== undefined;
    return !isHandedBack && !this.ends.mayEnd(container, atMs);
  }

  private stopBreachOf(
    container: AuditedContainer,
    { claim, spared }: Warning,
    atMs: number,
  ): string | undefined {
    if (spared) return 'it had been spared';
    if (claim.withdrawn) return 'the preemption had been withdrawn';
    if (atMs < claim.deadlineMs) return `it was taken ${claim.deadlineMs - atMs} ms before its deadline`;
    if (claim.begun) return undefined;
    const { config } = this.ledger.limits;
    return groundBreachOf(config, claim.reason, claim.leaf) ?? exemption(config, container);
  }

  private forget(container: AuditedContainer): void {
    const claim = this.warnings.get(container)?.claim;
    this.warnings.delete(container);
    if (claim && --claim.warnings === 0) this.claims.delete(claim.seq);
  }

  private bookingOf(id: string | undefined): Booking | undefined {
    return id === undefined ? undefined : this.reservations.live.get(id);
  }
}
