import type { PreemptionClaim } from './claims';
import type { App, Container, Hold, Node, Partition, Queue, Task, UserAccount } from './entities';
import type { Reservation, ReservedRoom } from './reservations';

/**
 * Callbacks by which `evolve` keeps an index over the state up to date. They run in the middle of an event, before
 * its commit, and must not change the state. `evolve/README.md` lists which event calls which.
 */
export interface Watcher {
  /** The configuration or the set of queues has changed (`settings`), or the vectors that asks stand for (`shapes`). */
  configured?(change: 'settings' | 'shapes'): void;
  /** A node joined or left the partition, or changed its size, state or description. */
  nodeChanged?(node: Node, partition: Partition): void;
  /** Whether, or what, the task asks for may have changed. */
  taskChanged?(task: Task): void;
  /**
   * An app was submitted, admitted, moved, given a priority, ended or closed. `from` is its queue before the event.
   */
  appChanged?(app: App, from: Queue): void;
  /** A user of the leaf began or ceased to ask for containers. */
  activityChanged?(leaf: Queue): void;
  /** Resources were taken (1) or given back (-1), for a container or a hold. */
  charged?(app: App, node: Node, account: UserAccount, sign: 1 | -1): void;
  /**
   * The answer of `spentBudgetOf` has changed for the leaves at and under a queue: for one user, or for all. When the
   * configuration or the set of queues changes it, only `configured` is called.
   */
  budgetChanged?(queue: Queue, user: string | undefined): void;
  /** A reservation was created, changed, started or ended, or moved on to its next occurrence. */
  reservationChanged?(reservation: Reservation): void;
  /** Room on a node was reserved (1) or released (-1). */
  reserved?(room: ReservedRoom, sign: 1 | -1): void;
  /** A victim of the claim has ended, or was spared. */
  claimChanged?(claim: PreemptionClaim): void;
  /** A hold was placed (1) or ended (-1). */
  holdChanged?(hold: Hold, sign: 1 | -1): void;
  /** One of the task's holds under a limit was placed or ended. */
  limitHoldChanged?(task: Task): void;
  /** A container was granted, warned, spared, told to stop, or ended. */
  containerChanged?(container: Container): void;
}
