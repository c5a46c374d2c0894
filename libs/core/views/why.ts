import type { Reason } from '#contracts';
import { quote } from '#contracts/wire';
import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { App, Task } from '#core/cluster/entities';
import { startOf } from '#core/cluster/reservations';
import { delayedRetriesOf } from '#core/cluster/tasks';
import { Diagnosis, type Obstacle, codeOf } from '#core/placement/diagnosis';
import { stuckUnder } from '#core/placement/rules/limit-hold';
import { formatAmounts } from '#core/resources/amounts/format-amounts';
import { leftOf } from '#core/resources/vector';
import { drainedDevicesFor, maintenanceMessage } from './maintenance';
import { timeOf } from './page';
import { aheadOf } from './why-behind';
import { defaultsNote } from './why-defaults';
import { dependencyReasonsOf } from './why-dependencies';
import { guaranteeNotWon } from './why-guarantee';
import { appLimit, formatAskedKinds, limitMessage } from './why-limits';
import { namingStuck, noMatchingNode, nodesLeftOut, stuckInTheWay } from './why-nodes';
import { onePerNodeNote } from './why-one-per-node';
import { budgetMessage, spentBudgetNote } from './why-quotas';
import { devicesOutFor, nearestFit } from './why-sizes';

function ownHolds({ holds }: Task): string {
  return holds[0]
    ? ` It holds ${holds.length} node(s), first ${quote(holds[0].node.id)}, until room is free there.`
    : '';
}

function messageOf(state: Cluster, task: Task, obstacle: Obstacle, nowMs: number): string {
  const ask = formatAmounts(task.shape.amounts);
  switch (obstacle.code) {
    case 'master-not-running':
      return "The app's master is placed first, and is not running.";
    case 'max-running':
      return `${task.running} are running, and the task's maxRunning is ${task.record.maxRunning}.`;
    case 'one-per-node':
      return `It has onePerNode, and runs on every node that could take it (${task.running}). The next starts when one of those ends, or a node is added.${nodesLeftOut(state, task)}`;
    case 'maintenance':
      return maintenanceMessage(state, task, obstacle);
    case 'retry-delay':
      return `So many of the app's containers have failed that it gets no new ones until ${timeOf(task.app.pause!.untilMs)}.`;
    case 'no-matching-node':
      return noMatchingNode(state, task);
    case 'no-node-large-enough':
      return `No node could hold ${ask} even if it were empty. ${nearestFit(state, task, 'total')}.${devicesOutFor(state, task)}${nodesLeftOut(state, task)}`;
    case 'queue-max':
      return limitMessage(state, task, obstacle) + namingStuck(stuckUnder(state, obstacle.account));
    case 'limit-held':
    case 'user-limit':
    case 'user-max':
    case 'master-limit':
      return limitMessage(state, task, obstacle);
    case 'budget':
      return budgetMessage(state, obstacle, nowMs);
    case 'app-limit':
      return appLimit(state, task, obstacle.queue);
    case 'reservation-not-started':
      return `Its reservation ${quote(obstacle.reservation.id)} starts at ${timeOf(startOf(obstacle.reservation))}.`;
    case 'gang': {
      const held = task.holds.length > 0 ? ' Room is held for all of them, as it comes free.' : '';
      return obstacle.ever
        ? `They start together, and there is room for ${obstacle.fitting} of ${ask}.${stuckInTheWay(state, task)}${guaranteeNotWon(state, task)}${held}`
        : `They start together, and even empty nodes would have room for only ${obstacle.fitting} of ${ask}.`;
    }
    case 'preempting': {
      const { claims } = obstacle;
      const victims = claims.reduce((count, claim) => count + claim.victims.size, 0);
      const lastMs = Math.max(...claims.map(({ deadlineMs }) => deadlineMs));
      const places = claims.reduce((count, claim) => count + claim.holds.length, 0);
      if (victims === 0)
        return `Room is held for ${places} of them, until what is ending there has ended (${claims[0]!.reason}).`;
      return `Room is held for ${places} of them. ${victims} container(s) are warned, and are taken by ${timeOf(lastMs)} (${claims[0]!.reason}).`;
    }
    case 'task-order':
      return `The app's task ${quote(obstacle.earlier.record.name)} waits, and under taskOrder: ${state.config.taskOrder} it goes first.`;
    case 'locality': {
      const [where, setting] =
        obstacle.range === 'nodes' ? ['nodes', 'nodeWait'] : ['nodes and racks', 'rackWait'];
      return `Its ${where} have no room for ${ask}, though others do. It looks further from ${timeOf(obstacle.untilMs)} (locality.${setting}).`;
    }
    case 'no-room': {
      if (obstacle.kept)
        return `A node has ${ask} free, but the room is kept for an ask that comes earlier and does not fit yet (atLimit: ${state.config.atLimit}).`;
      const { partition } = task.account!.leaf;
      const root = accountOf(partition, state.root);
      const held = ownHolds(task);
      const [used, total] = [leftOf(root.used, root.countedHolds), partition.total].map((vector) =>
        formatAskedKinds(state, task, vector),
      );
      return `No node has ${ask} free. ${nearestFit(state, task, 'free')}; in use are ${used} of ${total}.${devicesOutFor(state, task)}${drainedDevicesFor(task)}${nodesLeftOut(state, task)}${stuckInTheWay(state, task)}${guaranteeNotWon(state, task)}${held}`;
    }
  }
}

/** Bounds the size of the reply, and the time that it takes from the scheduling loop. */
const maxReasons = 50;

/**
 * Why an app's tasks wait, once nothing more can be placed. The master's reason comes first, since the others wait
 * for it.
 */
export function reasonsOf(state: Cluster, app: App, nowMs: number): Reason[] {
  const diagnosis = new Diagnosis(state, nowMs);
  const waiting = app.tasks.filter(({ pending }) => pending > 0).slice(0, maxReasons);
  const reasons = waiting.map((task): Reason => {
    const obstacle = diagnosis.obstacleOf(task);
    const waits = `Task ${quote(task.record.name)} waits for ${task.pending} container(s).`;
    const ahead = aheadOf(diagnosis, task, obstacle);
    return {
      code: codeOf(obstacle),
      task: task.record.name,
      message: [
        waits,
        messageOf(state, task, obstacle, nowMs),
        onePerNodeNote(task, obstacle),
        defaultsNote(task, obstacle),
        spentBudgetNote(state, task, obstacle, nowMs),
        ahead?.text,
      ]
        .filter(Boolean)
        .join(' '),
      behind: ahead?.app,
    };
  });
  return [...reasons, ...app.tasks.flatMap(retryDelayOf), ...dependencyReasonsOf(app, maxReasons)].slice(
    0,
    maxReasons,
  );
}

function retryDelayOf(task: Task): Reason[] {
  const retries = [...delayedRetriesOf(task)];
  if (retries.length === 0) return [];
  const { index, failures, dueAtMs } = retries.reduce((first, retry) =>
    retry.dueAtMs < first.dueAtMs ? retry : first,
  );
  const { name } = task.record;
  const message = `Task ${quote(name)} has ${retries.length} index(es) that pause before a retry. Index ${index} has failed ${failures} times, and is asked for again at ${timeOf(dueAtMs)}.`;
  return [{ code: 'retry-delay', task: name, message }];
}
