import { type OutputOptions, show } from './output';
import { withClient } from './with-client';

export function showConfig(version: number | undefined, options: OutputOptions): Promise<void> {
  return withClient(async (client) => {
    const reply = await client.call('config.get', { version });
    show(reply, options, () => [`# Version ${reply.version}`, ...reply.yaml.trimEnd().split('\n')]);
  });
}
