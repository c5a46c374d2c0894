import { type App, type Cluster, type Task, accountOf } from '#lib/cluster';
import type { Reason } from '#lib/contracts';
import { Diagnosis, type Obstacle, matches, requirementsOf } from '#lib/placement';
import { type ReadonlyVector, formatAmounts, leftOf, unitsAt } from '#lib/resources';
import { quote } from '#lib/wire';

/** Only the kinds that the task asks for. */
function figures(state: Cluster, task: Task, vector: ReadonlyVector, onlyKind?: number): string {
  const shown = (units: number, kind: number): boolean => units > 0 && (onlyKind ?? kind) === kind;
  const asked = task.shape.vector.map((units, kind) => (shown(units, kind) ? unitsAt(vector, kind) : 0));
  return formatAmounts(state.kinds.toAmounts(asked));
}

/** Per kind, the most that any node which may run the task has. */
function mostOnOneNode(state: Cluster, task: Task, count: 'free' | 'total'): string {
  const requirements = requirementsOf(state, task);
  let most = task.shape.vector.map(() => 0);
  for (const node of task.account!.leaf.partition.nodes) {
    if (!matches(requirements, node)) continue;
    const { total, used } = node.room;
    const has = count === 'total' ? total : leftOf(total, used);
    most = most.map((units, kind) => Math.max(units, unitsAt(has, kind)));
  }
  return figures(state, task, most);
}

function noMatchingNode(task: Task): string {
  const { partition, command, attributes = {}, avoid } = task.record;
  const where = partition ? `partition ${quote(partition)}` : 'the default partition';
  const running = [...task.account!.leaf.partition.nodes].filter((node) => node.state === 'running').length;
  if (running === 0) return `No node is running in ${where}. A heartbeat registers one.`;
  const needs = Object.entries(attributes)
    .slice(0, 4)
    .map(([key, values]) => `has ${quote(key)} = ${quote(values.join(' or '))}`);
  if (command) needs.unshift('runs an agent');
  if (avoid) needs.push(`is not among the ${avoid.length} that the task avoids`);
  return `None of the ${running} running node(s) in ${where} ${needs.join(' and ')}.`;
}

function messageOf(state: Cluster, task: Task, obstacle: Obstacle): string {
  const ask = formatAmounts(task.shape.amounts);
  switch (obstacle.code) {
    case 'master-not-running':
      return "The app's master is placed first, and is not running.";
    case 'max-running':
      return `${task.running} are running, and the task's maxRunning is ${task.record.maxRunning}.`;
    case 'no-matching-node':
      return noMatchingNode(task);
    case 'no-node-large-enough':
      return `No node could hold ${ask} even if it were empty. The most that one has of each is ${mostOnOneNode(state, task, 'total')}.`;
    case 'queue-max': {
      const { account, kind } = obstacle;
      const [used, max, more] = [account.used, account.max, task.shape.vector].map((vector) =>
        figures(state, task, vector, kind),
      );
      const percent = Number((account.queue.settings.maxCapacity.toNumber() * 100).toFixed(2));
      return `Queue ${account.queue.path} uses ${used}, and ${more} more would pass its max of ${max} (${percent}% of the partition).`;
    }
    case 'no-room': {
      const { partition } = task.account!.leaf;
      const [used, total] = [accountOf(partition, state.root).used, partition.total].map((vector) =>
        figures(state, task, vector),
      );
      return `No node has ${ask} free. The most that one has free of each is ${mostOnOneNode(state, task, 'free')}; in use are ${used} of ${total}.`;
    }
  }
}

/** Bounds the reply, and the time spent on it in the loop. */
const mostReasons = 50;

/** Why an app's tasks wait, once nothing more can be placed. The master comes first, and so binds. */
export function reasonsOf(state: Cluster, app: App): Reason[] {
  const diagnosis = new Diagnosis(state);
  const waiting = app.tasks.filter(({ pending }) => pending > 0).slice(0, mostReasons);
  return waiting.map((task) => {
    const obstacle = diagnosis.obstacleOf(task);
    const waits = `Task ${quote(task.record.name)} waits for ${task.pending} container(s).`;
    return {
      code: obstacle.code,
      task: task.record.name,
      message: `${waits} ${messageOf(state, task, obstacle)}`,
    };
  });
}
