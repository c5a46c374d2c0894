import { quote } from '#contracts/wire';
import type { Hold, Node, Task } from '#core/cluster/entities';
import { keptOn, nodesOf, runsOf } from '#core/cluster/runs';
import { type Diagnosis, type Obstacle, isAsking } from '#core/placement/diagnosis';
import { copiesOf } from '#core/placement/gangs';
import type { AskOrder } from '#core/placement/order';
import { hasRoom, isLargeEnough, requirementsOf } from '#core/placement/requirements';
import { maxBelowAsk } from '#core/placement/rules/queue-max';
import { withoutHeldRoom } from '#core/placement/spots';

/** Whom or what a task waits behind, and the words for it that its reason's message lacks. */
export interface Ahead {
  app?: string;
  text?: string;
}

function heldAgainst(order: AskOrder, task: Task): Ahead | undefined {
  const { state, partition } = order;
  const requirements = requirementsOf(state, task, order.nowMs);
  const booked = new Set(task.record.gang ? nodesOf(task.app.reservation?.rooms ?? []) : []);
  const freed = new Map<Node, boolean>();
  const hasRoomUnheld = (node: Node): boolean => {
    if (!freed.has(node))
      freed.set(
        node,
        withoutHeldRoom(runsOf(node.holds), () => hasRoom(requirements, node)),
      );
    return freed.get(node)!;
  };
  const isOnOwnNode = ({ node, seq }: Hold): boolean =>
    runsOf(node.holds).some(({ last }) => last.task === task && last.seq > seq);
  const holds = [...partition.nodes].flatMap((node) => runsOf(node.holds).map(({ first }) => first));
  const others = holds
    .sort((a, b) => a.seq - b.seq)
    .filter(
      (hold) =>
        hold.task !== task && !booked.has(hold.node) && (task.holds.length === 0 || isOnOwnNode(hold)),
    );
  const heldFor = ({ node, task: { app } }: Hold, what: string): Ahead => ({
    app: app.id,
    text: `Node ${quote(node.id)} ${what}, but it is held for app ${quote(app.id)} (holds).`,
  });
  const ahead = others.filter((hold) => hold.claim ?? !order.mayPass(task, hold.task));
  const withRoom = ahead.find(({ node }) => hasRoomUnheld(node));
  if (withRoom) return heldFor(withRoom, task.record.gang ? 'has room for one' : 'has the room');
  const rooms = [...partition.nodes].flatMap(
    ({ reserved }) =>
      runsOf(reserved).find(({ first }) => first.reservation !== task.app.reservation)?.first ?? [],
  );
  for (const { node, reservation } of rooms.sort((a, b) => a.seq - b.seq)) {
    if (withoutHeldRoom(keptOn(node), () => hasRoom(requirements, node)))
      return {
        text: `Node ${quote(node.id)} has the room, but it is kept for reservation ${quote(reservation.id)}.`,
      };
  }
  const largeEnough = ahead.find(({ node }) => isLargeEnough(requirements, node));
  return largeEnough && heldFor(largeEnough, 'is large enough');
}

/** Under `atLimit: wait`: the first ask before the task that a limit or the lack of room stops, and that could ever start. */
function firstStopped(diagnosis: Diagnosis, task: Task): Ahead | undefined {
  const order = diagnosis.orderOf(task);
  const before = [...order.partition.accounts.keys()]
    .flatMap(({ runnable }) => [...runnable].flatMap(({ tasks }) => tasks))
    .filter(
      (other) => other.account!.leaf.partition === order.partition && !other.record.gang && isAsking(other),
    )
    .filter((other) => order.comesBefore(other, task));
  const first = before.sort(order.compare).find((other) => {
    const obstacle = diagnosis.obstacleOf(other);
    if (obstacle.code === 'no-room') return !obstacle.kept;
    return (
      obstacle.code === 'queue-max' &&
      !maxBelowAsk(order.state, other.account!.leaf, other.shape.vector, copiesOf(other))
    );
  });
  return (
    first && {
      app: first.app.id,
      text: `That is task ${quote(first.record.name)} of app ${quote(first.app.id)}.`,
    }
  );
}

export function aheadOf(diagnosis: Diagnosis, task: Task, obstacle: Obstacle): Ahead | undefined {
  if (obstacle.code === 'limit-held') return { app: obstacle.hold.task.app.id };
  if (obstacle.code === 'no-room' && obstacle.kept) return firstStopped(diagnosis, task);
  const lacksRoom = obstacle.code === 'no-room' || (obstacle.code === 'gang' && obstacle.ever);
  return lacksRoom ? heldAgainst(diagnosis.orderOf(task), task) : undefined;
}
