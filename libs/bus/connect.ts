import { type ConnectionOptions, type NatsConnection, connect } from 'nats';
import { redact } from '#lib/home';

function optionsOf(url: string): ConnectionOptions {
  const servers = url
    .split(',')
    .map((server) => new URL(server.includes('://') ? server.trim() : `nats://${server.trim()}`));
  const { username, password, protocol } = servers[0]!;
  const [user, pass] = [decodeURIComponent(username), decodeURIComponent(password)];
  return {
    servers: servers.map(({ host }) => host),
    ...(pass ? { user, pass } : user ? { token: user } : {}),
    ...(protocol === 'tls:' && { tls: {} }),
  };
}

/** Connects to the servers of a URL, or of several with commas between, and reconnects for ever. */
export async function connectNats(url: string, options: ConnectionOptions = {}): Promise<NatsConnection> {
  try {
    return await connect({
      ...optionsOf(url),
      // Capturing a stack for each request halves the request rate.
      noAsyncTraces: true,
      maxReconnectAttempts: -1,
      reconnectTimeWait: 250,
      pingInterval: 5000,
      timeout: 5000,
      ...options,
    });
  } catch (error) {
    throw new Error(`Cannot connect to NATS at ${redact(url)}: ${(error as Error).message}`, {
      cause: error,
    });
  }
}
