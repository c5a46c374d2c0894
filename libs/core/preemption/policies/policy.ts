import type { PreemptionReason, ShareSummary } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { App, Container, Node, Partition, QueueAccount, UserAccount } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import type { Resources } from '#core/placement/rules/guarantee';
import { appShareOf } from '#core/placement/rules/holding';
import { type ReadonlyVector, unitsAt } from '#core/resources/vector';
import type { StarvedAsk } from '../ask';
import { type IdealAssignment, idealAssignment } from '../ideal-assignment';
import type { Projection } from '../projection';

/** One reason for which an ask may preempt, with the rules for which containers it may take. */
export interface PreemptionPolicy {
  reason: PreemptionReason;
  /** Policies with the same reason and key may take the same containers, so their searches can be shared. */
  key: string;
  /** Unless this is set, `mayTake` must answer alike for containers of another queue that are `Peers`. */
  judgesApps?: true;
  starved: ShareSummary;
  /** For a policy that counts resource by resource: what the ask waits for on a victim's nodes, before any is taken. */
  lackingOn?(nodes: Node[]): Resources;
  /** Whether the ask may claim room on these nodes that takes no victim, being held or about to be free. By default it may. */
  mayClaimOn?(nodes: Node[]): boolean;
  /**
   * Whether a container may be a victim. Asked before it is removed from the projection. Without `lacking`: whether
   * it may on some node.
   */
  mayTake(container: Container, lacking?: Resources): boolean;
  /** A second chance where `mayTake` refuses, for a container whose leaf already has a victim in the same set. */
  mayTakeMore?(container: Container, lacking?: Resources): boolean;
  /** Asked after the container is removed: whether its queue, user or app now has less than it is entitled to. */
  dropsBelowShare(container: Container, lacking?: Resources): boolean;
  /** Whether one victim of a set may do that. Two never may. */
  mayDropBelowShare: boolean;
  donor(container: Container): ShareSummary;
}

/**
 * What policies read: the projection, and ideal assignments and fair shares, which are computed once from the real
 * state.
 */
export class PreemptionContext {
  readonly state: Cluster;
  private readonly ideals = new Map<string, Map<QueueAccount, IdealAssignment>>();
  private readonly kinds = new Map<ReadonlyVector, number[]>();
  private readonly appShares = new Map<App, ReadonlyVector>();

  constructor(
    readonly projection: Projection,
    readonly nowMs: number,
  ) {
    this.state = projection.state;
  }

  idealsIn(partition: Partition, balance = false): Map<QueueAccount, IdealAssignment> {
    const key = `${balance} ${partition.name}`;
    if (!this.ideals.has(key)) this.ideals.set(key, idealAssignment(this.state, partition, balance));
    return this.ideals.get(key)!;
  }

  shareOf(app: App, leaf: QueueAccount): ReadonlyVector {
    if (leaf.partition.name !== '') return appShareOf(this.state, app, leaf);
    if (!this.appShares.has(app)) this.appShares.set(app, appShareOf(this.state, app, leaf));
    return this.appShares.get(app)!;
  }

  isTooYoung({ startedAtMs }: Container): boolean {
    return this.nowMs < startedAtMs + this.state.config.preemption.minRuntime * 1000;
  }

  /** The counted kinds that a container or an ask has some of. */
  kindsOf(vector: ReadonlyVector): readonly number[] {
    let kinds = this.kinds.get(vector);
    if (kinds) return kinds;
    kinds = [...vector.keys()].filter(
      (kind) => kind < this.state.calculator.widthOf(vector) && vector[kind]! > 0,
    );
    this.kinds.set(vector, kinds);
    return kinds;
  }

  /** Whether a leaf would still be within its guarantee with the whole ask. */
  staysWithin({ leaf, copies, requirements: { shape } }: StarvedAsk): boolean {
    const used = this.projection.usedBy(leaf);
    return this.kindsOf(shape.vector).every(
      (kind) =>
        unitsAt(used, kind) + copies * (shape.most ?? shape.vector)[kind]! <=
        unitsAt(entitlementOf(leaf).guaranteed, kind),
    );
  }

  shareSummaryOf(
    leaf: QueueAccount,
    whose: QueueAccount | UserAccount | App,
    entitled?: ReadonlyVector,
  ): ShareSummary {
    const { kinds } = this.state;
    return {
      queue: leaf.queue.path,
      ...('user' in whose && { user: whose.user }),
      ...('id' in whose && { app: whose.id, priority: whose.priority }),
      used: kinds.toAmounts(this.projection.usedBy(whose)),
      entitled: entitled && kinds.toAmounts(entitled),
    };
  }
}

export type PolicyFactory = (context: PreemptionContext, ask: StarvedAsk) => PreemptionPolicy | undefined;
