import type { StartOrder } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { Container } from '#core/cluster/entities';
import { gangPortFor } from '#core/placement/gang-port';

/** What a member of a gang is told, so that it finds the others. */
export interface Membership {
  address: string;
  port: number;
  rank: number;
  size: number;
  gpus: number;
}

export function membershipOf(
  state: Cluster,
  { task, seq, index, binding }: Container,
  peers: string,
): Membership {
  return {
    address: peers.split(',', 1)[0]!,
    // A grant of log format 1 has no port.
    port: state.containersByAge.at(seq - index)?.port ?? gangPortFor(seq - index),
    rank: index,
    size: task.record.count,
    gpus: binding?.gpu?.length ?? 0,
  };
}

/**
 * A member's `env`: the task's own variables over those that `torch.distributed` reads, and over the `PET_` ones that
 * are the defaults of `torchrun`'s flags. The first member also gets the `port` that its node must find free.
 */
export function gangOrderOf(
  { address, port, rank, size, gpus }: Membership,
  own: Record<string, string> = {},
): Pick<StartOrder, 'env' | 'port'> {
  const env = {
    MASTER_ADDR: address,
    MASTER_PORT: String(port),
    RANK: String(rank),
    WORLD_SIZE: String(size),
    NODE_RANK: String(rank),
    // With several GPUs a launcher starts a process for each, and some take `LOCAL_RANK` to mean that this was done.
    ...(gpus <= 1 && { LOCAL_RANK: '0' }),
    ...own,
  };
  return {
    env: {
      PET_MASTER_ADDR: env.MASTER_ADDR,
      PET_MASTER_PORT: env.MASTER_PORT,
      PET_NNODES: String(size),
      PET_NODE_RANK: env.NODE_RANK,
      PET_NPROC_PER_NODE: String(Math.max(1, gpus)),
      ...env,
    },
    port: rank === 0 && own.MASTER_PORT === undefined ? port : undefined,
  };
}
