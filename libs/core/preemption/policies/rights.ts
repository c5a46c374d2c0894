import type { Container, Node } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { runsOverdrawn } from '#core/placement/rules/budget';
import { type Resources, isScarce, judgedKindsOf, resourceOf } from '#core/placement/rules/guarantee';
import { unitsAt } from '#core/resources/vector';
import type { StarvedAsk } from '../ask';
import { lackingOn } from '../lacking';
import { branchOf, isBelowGuarantee, isBorrowedFrom, kindsAgainst, leafOf } from './borrowing';
import type { PreemptionContext } from './policy';

const both = (some: Resources, others: Resources | undefined): Resources =>
  others ? some.filter((resource) => others.includes(resource)) : some;

/**
 * For which resources an ask may take a container of another queue. Every rule here keeps the victim from having the
 * same right in return, which is why two queues that are each above in one resource and below in another come to rest.
 */
export class Rights {
  /** The ask's resources in which its leaf stays within its guarantee, and those in which it does not. */
  private readonly owed: Resources;
  private readonly exceeded: Resources;
  private readonly scarce: Resources;
  /** What it may take from borrowers. */
  private readonly claimed: Resources;
  /** Memory or vcores that the guarantee does not name, and without which its GPUs would be of no use. */
  private readonly along: Resources;

  /** `owed` claims only those resources. The others claim all, as the leaf is below its ideal share of each. */
  constructor(
    private readonly context: PreemptionContext,
    private readonly ask: StarvedAsk,
    private readonly scope: 'owed' | 'all' | 'balance',
  ) {
    const { state, projection } = context;
    const { vector } = ask.requirements.shape;
    const [{ guaranteed }, used] = [entitlementOf(ask.leaf), projection.usedBy(ask.leaf)];
    const kinds = judgedKindsOf(state, vector, guaranteed);
    const where = (test: (kind: number) => boolean): Resources =>
      kinds.filter(test).map((kind) => resourceOf(state, kind));
    const isOwed = (kind: number): boolean =>
      unitsAt(used, kind) + ask.copies * vector[kind]! <= unitsAt(guaranteed, kind);
    this.owed = where(isOwed);
    this.exceeded = where((kind) => !isOwed(kind));
    this.scarce = where(isScarce);
    this.claimed = scope === 'owed' ? this.owed : where(() => true);
    const isOwedScarce = kinds.some(isScarce) && kinds.filter(isScarce).every(isOwed);
    this.along = where((kind) => scope === 'owed' && isOwedScarce && unitsAt(guaranteed, kind) === 0);
  }

  /** The same for asks of one leaf and shape that may take the same containers. */
  get key(): string {
    return `${this.scope} ${this.owed.join()}`;
  }

  get isOwedAny(): boolean {
    return this.owed.length > 0;
  }

  /** Whether the leaf stays within its guarantee in all that the ask claims. */
  get staysWithin(): boolean {
    return this.claimed.length === this.owed.length;
  }

  /** Whether the ask lacks something on these nodes, as they are now, to which it has a right. */
  waitsOn(nodes: Node[]): boolean {
    const lacking = lackingOn(this.context.projection, this.ask, nodes, ({ room }) => room);
    return both([...this.claimed, ...this.along], lacking).length > 0;
  }

  /**
   * The resources for which the container may be taken, if its queue borrows them. The ask gets nothing that it would
   * borrow itself from a queue that is guaranteed it, except that GPUs bring their container's memory and vcores.
   */
  over(container: Container, lacking: Resources | undefined): Resources {
    const wanted = both(this.claimed, lacking);
    if (this.exceeded.length === 0) return wanted;
    // A victim left below its guarantee of GPUs would win back those that the ask borrows.
    const borrowed = both(both(this.scarce, this.exceeded), lacking ?? []);
    if (this.scope === 'owed' && !this.keepsGuarantee(container, borrowed)) return [];
    const { scarce, plain } = this.guaranteedIn(container);
    if ((this.scope === 'balance' ? scarce : both(scarce, this.exceeded)).length > 0) return [];
    return lacking && both(both(plain, this.exceeded), lacking).length > 0
      ? both(wanted, this.scarce)
      : wanted;
  }

  /** Whether the container may be taken for what goes along with GPUs. Its queue must keep all of its guarantee. */
  mayTakeAlong(container: Container, lacking: Resources | undefined): boolean {
    const { context } = this;
    const wanted = both(this.along, lacking);
    if (wanted.length === 0 || this.guaranteedIn(container).scarce.length > 0) return false;
    const scarce = kindsAgainst(context, leafOf(container), container).filter(isScarce);
    const given = [...scarce.map((kind) => resourceOf(context.state, kind)), ...(lacking ?? [])];
    return this.keepsGuarantee(container, given) && isBorrowedFrom(context, container, this.ask.leaf, wanted);
  }

  /** Asked after the container is removed: whether its leaf is below its guarantee in what it was taken for. */
  dropsBelow(container: Container, lacking: Resources | undefined): boolean {
    const { context } = this;
    const given = kindsAgainst(context, leafOf(container), container, both(this.claimed, lacking));
    const kinds = given.some(isScarce) ? given.filter(isScarce) : given;
    const resources = kinds.map((kind) => resourceOf(context.state, kind));
    return kinds.length > 0 && isBelowGuarantee(context, container, resources);
  }

  /** Whether the container's leaf would still have its guarantee of these resources without it, and its gang. */
  private keepsGuarantee(container: Container, among: Resources): boolean {
    if (among.length === 0 || runsOverdrawn(container)) return true;
    const [{ context }, { shape, task }, leaf] = [this, container, leafOf(container)];
    const [{ guaranteed }, used] = [entitlementOf(leaf), context.projection.usedBy(leaf)];
    const copies = task.record.gang ? task.running : 1;
    return kindsAgainst(context, leaf, container, among).every(
      (kind) => unitsAt(used, kind) - copies * shape.vector[kind]! >= unitsAt(guaranteed, kind),
    );
  }

  /** The container's resources in which some queue on its side of the tree is within its guarantee. */
  private guaranteedIn(container: Container): Record<'scarce' | 'plain', Resources> {
    const { context } = this;
    if (runsOverdrawn(container)) return { scarce: [], plain: [] };
    const within = branchOf(leafOf(container), this.ask.leaf).flatMap((account) => {
      const [{ guaranteed }, used] = [entitlementOf(account), context.projection.usedBy(account)];
      return kindsAgainst(context, account, container).filter(
        (kind) => unitsAt(used, kind) <= unitsAt(guaranteed, kind),
      );
    });
    const named = (kinds: number[]): Resources => kinds.map((kind) => resourceOf(context.state, kind));
    return { scarce: named(within.filter(isScarce)), plain: named(within.filter((kind) => !isScarce(kind))) };
  }
}
