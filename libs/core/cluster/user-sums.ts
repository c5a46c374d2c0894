import {
  type ReadonlyVector,
  type Vector,
  addTo,
  dominantKindOf,
  unitsAt,
  zeroVector,
} from '#core/resources/vector';
import type { QueueAccount, UserAccount } from './entities';

/**
 * The sums over a leaf's users from which their limit follows. They are added up when first read, and from then on kept
 * up to date. So a leaf without a user limit pays nothing, and a grant costs the same however many users the leaf has.
 */
export class UserSums {
  /** What the active users use. */
  readonly active = zeroVector();
  /** By kind, what is used of it by the users for whom it is the dominant one. */
  readonly dominant: Vector;

  /** `total` is the size of the partition, which decides each user's dominant kind. */
  constructor(private readonly total: ReadonlyVector) {
    this.dominant = total.map(() => 0);
  }

  isFor(total: ReadonlyVector): boolean {
    for (let kind = 0; kind < total.length; kind++) if (total[kind] !== this.total[kind]) return false;
    return true;
  }

  /** Call with -1 before a user's usage changes, and with 1 after. */
  count({ used, queueUser }: UserAccount, sign: 1 | -1): void {
    if (queueUser.asking > 0) addTo(this.active, used, sign);
    addDominant(this.dominant, used, this.total, sign);
  }
}

export function addDominant(sums: Vector, used: ReadonlyVector, total: ReadonlyVector, sign: 1 | -1): void {
  const kind = dominantKindOf(used, total);
  sums[kind] = sums[kind]! + sign * unitsAt(used, kind);
}

export function userSumsOf(leaf: QueueAccount): UserSums {
  const { total } = leaf.partition;
  if (leaf.userSums?.isFor(total)) return leaf.userSums;
  const sums = new UserSums([...total]);
  for (const account of leaf.users.values()) sums.count(account, 1);
  return (leaf.userSums = sums);
}
