import { randomUUID } from 'node:crypto';
import { connect } from 'node:net';
import { join } from 'node:path';
import { passwordOf } from './passwords';
import { choosePort, loopback } from './ports';
import { writePrivateFile } from './private-file';
import type { Supervisor } from './supervisor';

export interface NatsOptions {
  home: string;
  /** The path of `nats-server`. */
  program: string;
  freePort: boolean;
}

/** Starts a private NATS server, and gives the admin's URL once it takes connections. */
export async function startNats(supervisor: Supervisor, options: NatsOptions): Promise<string> {
  const password = passwordOf(options.home, 'nats');
  const port = await choosePort('NATS', options.freePort);
  const serverName = `allot-${randomUUID()}`;
  const file = join(options.home, 'nats.conf');
  writePrivateFile(file, configuration(serverName, port, password));
  supervisor.keep({
    name: 'nats',
    tier: 'server',
    command: options.program,
    args: ['--config', file],
    env: {},
    stopSignal: 'SIGTERM',
    deathsAllowedAtStart: 3,
  });
  await supervisor.untilReady('nats', async () => (await greeting(port)).includes(serverName));
  return `nats://admin:${password}@${loopback}:${port}`;
}

function configuration(serverName: string, port: number, password: string): string {
  return `# Written by "allot up" at every start.
server_name: "${serverName}"
listen: "${loopback}:${port}"
max_payload: 8MB
# A service that is busy for a moment must not be dropped as a slow consumer.
max_pending: 512MB
authorization {
  # The default of 2 s is too short for a client that starts on a loaded machine.
  timeout: 10
  users: [{ user: "admin", password: "${password}" }]
}
`;
}

/** What a NATS server says first, which includes its name. Empty if nothing answers. */
function greeting(port: number): Promise<string> {
  return new Promise((resolve) => {
    let text = '';
    const socket = connect({ host: loopback, port, timeout: 1000 });
    socket.on('data', (chunk) => {
      text += chunk.toString();
      if (text.includes('\n')) socket.destroy();
    });
    socket.on('timeout', () => socket.destroy());
    socket.on('error', () => socket.destroy());
    socket.on('close', () => resolve(text));
  });
}
