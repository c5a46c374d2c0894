import type { Node } from '#core/cluster/entities';
import type { Rank } from '#core/collections/rank';
import { hasOtherDevice } from '#core/placement/choice/device-nodes';
import type { StarvedAsk } from './ask';

/**
 * The rank of making room on a node, given that of its victims. At equal cost, a node with a device that the ask does
 * not use goes last. The node's age is the final tie-break.
 */
export function nodeRank(ofVictims: Rank, { requirements }: StarvedAsk, node: Node): Rank {
  const [masters, priority, count, atHome, byUse, app, task, age] = ofVictims;
  const otherDevice = Number(hasOtherDevice(node, requirements.shape));
  return [masters!, priority!, count!, atHome!, otherDevice, byUse!, app!, task!, age!, node.seq];
}
