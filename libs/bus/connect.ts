import { type ConnectionOptions, type NatsConnection, connect } from 'nats';
import { redact } from '#lib/home';
import { optionsOf } from './url';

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
