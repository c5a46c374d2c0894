import type { Request } from '#lib/client';
import { type OutputOptions, show } from './output';
import { withClient } from './with-client';

export function updateNode(change: Request<'node.update'>, options: OutputOptions): Promise<void> {
  return withClient(async (client) => {
    const reply = await client.call('node.update', change);
    const { id, state, partition, containers, drainUntil } = reply.node;
    const where = partition ? `partition ${partition}` : 'the default partition';
    const until = drainUntil ? ` They are stopped at ${drainUntil}.` : '';
    show(reply, options, () => [`${id} is ${state} in ${where}, with ${containers} container(s).${until}`]);
  });
}

export function removeNode(id: string, options: OutputOptions): Promise<void> {
  return withClient(async (client) => {
    const reply = await client.call('node.remove', { id });
    show(reply, options, () => [`${id} is removed. Its next heartbeat would register it afresh.`]);
  });
}
