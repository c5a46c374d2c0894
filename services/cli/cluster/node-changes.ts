import { Refusal, type Request } from '#client';
import { withClient } from '../connection/with-client';
import { credentialsOf, removeCredential, withAdvice } from '../credentials/credentials';
import { type OutputOptions, show } from '../terminal/output';
import { maintenanceOf } from './node-details';

export function updateNode(change: Request<'node.update'>, options: OutputOptions): Promise<void> {
  return withClient(async (client) => {
    const reply = await client.call('node.update', change);
    const { id, state, partition, containers, drainUntil } = reply.node;
    const where = partition ? `partition ${partition}` : 'the default partition';
    const until = drainUntil ? ` They are stopped at ${drainUntil}.` : '';
    show(reply, options, () => [
      `${id} is ${state} in ${where}, with ${containers} container(s).${until}`,
      ...maintenanceOf(reply.node).map((line) => `${id}: ${line}`),
    ]);
  });
}

export function removeNode(id: string, options: OutputOptions): Promise<void> {
  const holder = { kind: 'node', name: id } as const;
  if (id.endsWith('.')) return removeCredential(holder, options);
  return withClient(async (client) => {
    const { credentials } = await credentialsOf(client, 'node');
    if (!credentials.some(({ name }) => name === id)) {
      const reply = await client.call('node.remove', { id });
      return show(reply, options, () => [`${id} is removed. Its next heartbeat would register it afresh.`]);
    }
    // In this order, or its next heartbeat would bring it back.
    const revoked = withAdvice(await client.call('credential.revoke', holder));
    const removed = await client.call('node.remove', { id }).catch((error: unknown) => {
      if (!(error instanceof Refusal) || error.code !== 'not-found') throw error;
    });
    const reply = { ...revoked, seq: (removed ?? revoked).seq };
    show(reply, options, () => [`${id} is removed, and its credential is revoked.`]);
  });
}
