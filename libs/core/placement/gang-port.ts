import type { Node } from '#core/cluster/entities';

/** Below the ports that Linux gives to outgoing connections, Kubernetes' node ports, and PyTorch's own defaults. */
const [firstPort, portCount] = [20_000, 7000];

/**
 * The port at which a gang's members meet, given the position of its first member's grant. Each attempt begins its
 * search elsewhere, so it meets neither the last one's closing sockets nor a port that its node has just refused.
 */
export function gangPortFor(seq: number, node?: Node): number {
  const taken = new Set<number>();
  for (const { port } of node?.containers ?? []) if (port !== undefined) taken.add(port);
  const portAt = (step: number): number => firstPort + ((seq + step) % portCount);
  let step = 0;
  while (step < portCount && taken.has(portAt(step))) step++;
  return portAt(step);
}
