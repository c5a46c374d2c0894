import type { Container, QueueAccount } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { runsOverdrawn } from '#core/placement/rules/budget';
import { type Resources, judgedKindsOf, resourceOf } from '#core/placement/rules/guarantee';
import { masterPercentOf } from '#core/placement/rules/master-limit';
import { type ReadonlyVector, unitsAt } from '#core/resources/vector';
import type { PreemptionContext } from './policy';

// Whether a container is borrowed. With `among`, only those resources are looked at.

export const leafOf = (container: Container): QueueAccount => container.account!.leaf;

/** The kinds by which a container counts against the guarantee of its leaf, or of an ancestor. */
export function kindsAgainst(
  { state }: PreemptionContext,
  account: QueueAccount,
  { shape }: Container,
  among?: Resources,
): number[] {
  const kinds = judgedKindsOf(state, shape.vector, entitlementOf(account).guaranteed);
  return among ? kinds.filter((kind) => among.includes(resourceOf(state, kind))) : kinds;
}

/** A leaf's masters are not taken while they are within its `masterLimit` percent of its guarantee. */
export function isProtectedMaster({ projection, state }: PreemptionContext, container: Container): boolean {
  if (container.task !== container.task.app.master || runsOverdrawn(container)) return false;
  const leaf = leafOf(container);
  const kept = entitlementOf(leaf).guaranteed.map((units) => (units * (masterPercentOf(leaf) ?? 100)) / 100);
  return state.calculator.compare(projection.mastersIn(leaf), kept, leaf.partition.total) <= 0;
}

/** Whether a queue uses more than `kept`, in a kind that the container would give back. Past its budget, nothing is kept. */
export function isAbove(
  context: PreemptionContext,
  account: QueueAccount,
  kept: ReadonlyVector,
  container: Container,
  among?: Resources,
): boolean {
  const { state, projection } = context;
  if (runsOverdrawn(container)) return kindsAgainst(context, account, container, among).length > 0;
  const { deadZone, conservative } = state.config.preemption;
  const used = projection.usedBy(account);
  const actual = (kind: number): number => unitsAt(account.used, kind) - unitsAt(account.countedHolds, kind);
  const inExcess = kindsAgainst(context, account, container).filter(
    (kind) =>
      actual(kind) >
      Math.max(
        unitsAt(kept, kind),
        unitsAt(entitlementOf(account).guaranteed, kind) * (1 + deadZone.percent / 100),
      ),
  );
  const still = (kind: number): boolean => unitsAt(used, kind) > unitsAt(kept, kind);
  if (conservative && !inExcess.every(still)) return false;
  return inExcess.some((kind) => still(kind) && (!among || among.includes(resourceOf(state, kind))));
}

export function isBelowGuarantee(
  context: PreemptionContext,
  container: Container,
  among?: Resources,
): boolean {
  if (runsOverdrawn(container)) return false;
  const leaf = leafOf(container);
  const used = context.projection.usedBy(leaf);
  return kindsAgainst(context, leaf, container, among).every(
    (kind) => unitsAt(used, kind) < unitsAt(entitlementOf(leaf).guaranteed, kind),
  );
}

/** The leaf and its ancestors, up to but not including the nearest ancestor that it shares with `other`. */
export function branchOf(leaf: QueueAccount, other: QueueAccount): QueueAccount[] {
  const branch: QueueAccount[] = [];
  for (
    let account = leaf;
    !`${other.queue.path}.`.startsWith(`${account.queue.path}.`);
    account = account.parent!
  )
    branch.push(account);
  return branch;
}

/**
 * Whether every queue on the container's side of the tree is above its guarantee. A leaf that borrows only from its
 * siblings owes nothing to a queue under another parent.
 */
export function isBorrowedFrom(
  context: PreemptionContext,
  container: Container,
  lender: QueueAccount,
  among?: Resources,
): boolean {
  const branch = branchOf(leafOf(container), lender);
  return (
    branch.length > 0 &&
    branch.every((account) =>
      isAbove(context, account, entitlementOf(account).guaranteed, container, among),
    ) &&
    !isProtectedMaster(context, container)
  );
}
