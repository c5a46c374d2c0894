import { type Account, type Cluster, type Task, entitle } from '#lib/cluster';
import { unitsAt } from '#lib/resources';
import { kindOverMax } from './queue-max';
import { matches, requirementsKey, requirementsOf } from './requirements';

export type Obstacle =
  | { code: 'master-not-running' | 'max-running' | 'no-matching-node' | 'no-node-large-enough' | 'no-room' }
  | { code: 'queue-max'; account: Account; kind: number };

/** What keeps a task with pending containers from asking at all. */
export function ownObstacle({
  app,
  record,
  running,
  ordinal,
}: Task): 'master-not-running' | 'max-running' | undefined {
  if (app.master?.running === 0 && ordinal > 0) return 'master-not-running';
  return record.maxRunning !== undefined && running >= record.maxRunning ? 'max-running' : undefined;
}

export function isAsking(task: Task): boolean {
  return task.pending > 0 && ownObstacle(task) === undefined;
}

function nodeObstacle(state: Cluster, task: Task): Obstacle | undefined {
  const requirements = requirementsOf(state, task);
  let code: Obstacle['code'] = 'no-matching-node';
  for (const node of task.account!.leaf.partition.nodes) {
    if (!matches(requirements, node)) continue;
    if (node.room.emptied().fits(requirements.shape, requirements.counted)) return undefined;
    code = 'no-node-large-enough';
  }
  return { code };
}

/** A maximum that is the whole partition is no setting to point at: there, the cluster is simply full. */
function maxObstacle(state: Cluster, task: Task): Obstacle | undefined {
  const { leaf } = task.account!;
  entitle(state, leaf.partition);
  for (let account: Account | undefined = leaf; account; account = account.parent) {
    const kind = kindOverMax(state, account, task.shape.vector);
    if (kind >= 0 && unitsAt(account.max, kind) < unitsAt(leaf.partition.total, kind)) {
      return { code: 'queue-max', account, kind };
    }
  }
  return undefined;
}

/** Says what binds waiting tasks, once nothing more can be placed. It holds while the nodes stay the same. */
export class Diagnosis {
  private readonly nodeObstacles = new Map<string, Obstacle | undefined>();

  constructor(private readonly state: Cluster) {}

  obstacleOf(task: Task): Obstacle {
    const code = ownObstacle(task);
    if (code) return { code };
    const key = `${task.record.partition ?? ''} ${requirementsKey(task)}`;
    if (!this.nodeObstacles.has(key)) this.nodeObstacles.set(key, nodeObstacle(this.state, task));
    return this.nodeObstacles.get(key) ?? maxObstacle(this.state, task) ?? { code: 'no-room' };
  }
}
