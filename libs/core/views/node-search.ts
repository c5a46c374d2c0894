import type { Body } from '#contracts';
import type { Node } from '#core/cluster/entities';
import { shownStateOf } from '#core/cluster/nodes';

/** Something that an admin may have to mend. A drain is none: an admin asked for it. */
export function hasProblem(node: Node): boolean {
  const { problem, accepting, healthy, devicesOut } = node.description;
  const isAway = node.silent || node.state === 'lost';
  const isFaulty = problem !== undefined || devicesOut !== undefined || accepting === false || !healthy;
  return isAway || isFaulty || node.stuck.length > 0;
}

export const hasMaintenance = ({ maintenance, drain }: Node): boolean => Boolean(maintenance ?? drain);

const isIn = (text: string | undefined, word: string): boolean => text?.toLowerCase().includes(word) ?? false;

function hasWord({ id, partition, description, maintenance }: Node, word: string): boolean {
  if (isIn(id, word) || isIn(partition.name, word)) return true;
  const { rack, address, problem, attributes } = description;
  if (isIn(rack, word) || isIn(address, word) || isIn(problem, word)) return true;
  for (const name in attributes) if (isIn(`${name}=${attributes[name]}`, word)) return true;
  return maintenance?.some(({ reason }) => isIn(reason, word)) ?? false;
}

/** Tests the filters of a `node.list`, other than `id`. */
export function matcherOf(body: Body<'node.list'>): (node: Node) => boolean {
  const words = body.search?.toLowerCase().match(/\S+/g);
  return (node) =>
    (body.state === undefined || body.state === shownStateOf(node)) &&
    (body.accepting === undefined || body.accepting === (node.description.accepting ?? true)) &&
    (body.problem === undefined || body.problem === hasProblem(node)) &&
    (body.maintenance === undefined || body.maintenance === hasMaintenance(node)) &&
    (!words || words.every((word) => hasWord(node, word)));
}
