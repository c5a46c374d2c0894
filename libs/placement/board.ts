import {
  type Account,
  type Cluster,
  Heap,
  type Node,
  type Partition,
  type Task,
  accountOf,
  entitle,
} from '#lib/cluster';
import { type Ask, type Fit, type Group, Lane, askPrecedes } from './lanes';
import { NodeSearch } from './node-search';
import { Pool } from './pool';
import { queueAtMax } from './queue-max';
import { requirementsKey, requirementsOf } from './requirements';

/** Searches that no task needs are kept, since the next submission is likely to look like an earlier one. */
const mostIdleFits = 1024;

export interface Placement {
  task: Task;
  node: Node;
}

/**
 * The asks of one partition. It always gives what a plain walk would: down the tree in the order of queues,
 * through each leaf in the order of tasks, to the first ask that has room on a node and under every maximum.
 * A group that the walk meets blocked is parked under the cause, until an event comes that can lift it.
 */
export class Board {
  private pool: Pool | undefined;
  private readonly lanes = new Map<Account, Lane>();
  private readonly fits = new Map<string, Fit>();
  private readonly idleFits = new Set<Fit>();
  private readonly fullFits = new Set<Fit>();
  /** Standing groups whose fit is not known to be full. At zero the walk ends, without parking the rest. */
  private hopeful = 0;
  private roomGained = false;
  private totalChanged = true;

  constructor(
    private readonly state: Cluster,
    private readonly partition: Partition,
  ) {}

  nextAsk(): Placement | undefined {
    if (this.fits.size === this.idleFits.size) return undefined;
    const pool = this.refresh();
    const root = this.laneOf(accountOf(this.partition, this.state.root));
    while (this.hopeful > 0) {
      const group = root.firstGroup()!;
      const { fit } = group;
      const node = fit.full ? undefined : fit.search.chooseNode(pool);
      if (!node) {
        this.setFull(fit, true);
        this.park(group, fit.parked);
        continue;
      }
      const { task } = group.asks.first!;
      const atMax = queueAtMax(this.state, task);
      if (!atMax) return { task, node };
      this.park(group, this.laneOf(atMax).parked);
    }
    return undefined;
  }

  add(task: Task): Ask {
    const group = this.groupOf(this.laneOf(task.account!.leaf), this.fitOf(task));
    const ask: Ask = { task, setAt: task.setAt, group, heapPlace: -1 };
    group.asks.put(ask);
    if (!group.parkedIn) this.stand(group);
    return ask;
  }

  remove(ask: Ask): void {
    const { group } = ask;
    if (group.asks.size === 1) return this.dropGroup(group);
    group.asks.remove(ask);
    if (!group.parkedIn) this.stand(group);
  }

  nodeChanged(node: Node): void {
    if (!this.pool?.admit(node)) this.pool = undefined;
    this.totalChanged = this.roomGained = true;
  }

  charged(node: Node, leaf: Account, sign: 1 | -1): void {
    this.pool?.roomChanged(node, sign < 0);
    if (sign < 0) this.roomGained = true;
    for (let lane: Lane | undefined = this.laneOf(leaf); lane; lane = lane.parent) {
      lane.reweigh();
      if (sign < 0) this.wake(lane.parked);
    }
  }

  private refresh(): Pool {
    const pool = (this.pool ??= new Pool(this.partition));
    if (this.totalChanged) {
      this.totalChanged = false;
      entitle(this.state, this.partition);
      for (const lane of this.lanes.values()) lane.reweigh();
      for (const lane of this.lanes.values()) this.wake(lane.parked);
    }
    if (this.roomGained) {
      this.roomGained = false;
      for (const fit of this.fullFits) if (fit.search.chooseNode(pool)) this.setFull(fit, false);
    }
    return pool;
  }

  private setFull(fit: Fit, full: boolean): void {
    if (fit.full === full) return;
    fit.full = full;
    this.hopeful += full ? -fit.standing : fit.standing;
    if (full) this.fullFits.add(fit);
    else this.fullFits.delete(fit);
    if (!full) this.wake(fit.parked);
  }

  private countStanding(fit: Fit, more: number): void {
    fit.standing += more;
    if (!fit.full) this.hopeful += more;
  }

  private stand(group: Group): void {
    if (group.heapPlace < 0) this.countStanding(group.fit, 1);
    group.lane.add(group);
  }

  private park(group: Group, place: Set<Group>): void {
    this.countStanding(group.fit, -1);
    group.lane.remove(group);
    group.parkedIn = place.add(group);
  }

  private wake(parked: Set<Group>): void {
    if (parked.size === 0) return;
    for (const group of parked) {
      group.parkedIn = undefined;
      this.stand(group);
    }
    parked.clear();
  }

  private dropGroup(group: Group): void {
    const { fit, lane } = group;
    if (group.parkedIn) {
      group.parkedIn.delete(group);
    } else {
      this.countStanding(fit, -1);
      lane.remove(group);
    }
    lane.groupsByFit.delete(fit);
    if (--fit.groups > 0) return;
    this.setFull(fit, false);
    this.idleFits.add(fit);
    for (const oldest of this.idleFits) {
      if (this.idleFits.size <= mostIdleFits) break;
      this.idleFits.delete(oldest);
      this.fits.delete(oldest.key);
    }
  }

  private laneOf(account: Account): Lane {
    let lane = this.lanes.get(account);
    if (!lane) {
      lane = new Lane(this.state, account, account.parent && this.laneOf(account.parent));
      this.lanes.set(account, lane);
    }
    return lane;
  }

  private fitOf(task: Task): Fit {
    const key = requirementsKey(task);
    let fit = this.fits.get(key);
    if (!fit) {
      const search = new NodeSearch(requirementsOf(this.state, task));
      this.fits.set(key, (fit = { key, search, full: false, groups: 0, standing: 0, parked: new Set() }));
    }
    this.idleFits.delete(fit);
    return fit;
  }

  private groupOf(lane: Lane, fit: Fit): Group {
    let group = lane.groupsByFit.get(fit);
    if (!group) {
      group = { lane, fit, asks: new Heap(askPrecedes), parkedIn: undefined, heapPlace: -1 };
      lane.groupsByFit.set(fit, group);
      fit.groups++;
    }
    return group;
  }
}
