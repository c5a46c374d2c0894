import type { Body } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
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

function textOf({ id, partition, description, maintenance = [] }: Node): string {
  const { rack, address, problem, attributes = {} } = description;
  const labels = Object.entries(attributes).map(([name, value]) => `${name}=${value}`);
  const reasons = maintenance.map(({ reason }) => reason);
  return [id, partition.name, rack, address, problem, ...labels, ...reasons].join(' ').toLowerCase();
}

/** The nodes that pass every filter of a `node.list`, oldest first. */
export function findNodes(state: Cluster, body: Body<'node.list'>): Node[] {
  const words = body.search?.toLowerCase().match(/\S+/g);
  const hasWords = (text: string): boolean => words!.every((word) => text.includes(word));
  const nodes = body.id === undefined ? [...state.nodes.values()] : [state.nodes.get(body.id) ?? []].flat();
  return nodes.filter(
    (node) =>
      (body.state === undefined || body.state === shownStateOf(node)) &&
      (body.accepting === undefined || body.accepting === (node.description.accepting ?? true)) &&
      (body.problem === undefined || body.problem === hasProblem(node)) &&
      (body.maintenance === undefined || body.maintenance === hasMaintenance(node)) &&
      (!words || hasWords(textOf(node))),
  );
}
