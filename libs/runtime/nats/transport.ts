// The `nats` package has no option for any of this, so it rests on two of its inner modules.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { type Socket, createConnection } from 'node:net';
import type { ConnectionOptions } from 'nats';
import { setTransportFactory } from 'nats/lib/nats-base-client/transport';
import { NodeTransport } from 'nats/lib/src/node_transport';

/** For each connection, known by its options, the address that it has just left for not answering pings. */
const silentServers = new WeakMap<ConnectionOptions, string>();

/** One socket to one server, which can be given up even if that server is frozen. */
class Transport extends NodeTransport {
  private dialled: Socket | undefined;
  private address = '';

  override async connect(...args: Parameters<NodeTransport['connect']>): Promise<void> {
    const [{ hostname, port }, options] = args;
    this.address = `${hostname}:${port}`;
    // The library may begin with the server that it has just left, and would wait out its whole timeout there.
    if (silentServers.get(options) === this.address) {
      silentServers.delete(options);
      throw new Error('the server does not answer');
    }
    await super.connect(...args);
    silentServers.delete(options);
  }

  override async dial({ hostname, port }: { hostname: string; port: number }): Promise<Socket> {
    const socket = createConnection({ host: hostname, port, noDelay: true });
    this.dialled = socket;
    await once(socket, 'connect');
    return socket;
  }

  /**
   * The library writes after each microtask that publishes, and each write wakes the server. This makes one write
   * of all until the microtasks are done: a commit's events, notices and replies.
   */
  override send(frame: Uint8Array): void {
    const socket = this.socket as Socket | undefined;
    if (socket?.writableCorked === 0) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    super.send(frame);
  }

  /**
   * The library leaves open a socket whose handshake timed out. That keeps a command from exiting, and when the
   * server wakes and closes it, the connection that took its place is made a second time.
   */
  override close(error?: Error): Promise<void> {
    if (!this.connected) this.dialled?.destroy();
    return super.close(error);
  }

  /** The library would first wait until all that it has written is sent, which a frozen server never allows. */
  override disconnect(): void {
    silentServers.set(this.options, this.address);
    void this.close();
  }
}

/** As other programs do it. The library asks DNS itself, ahead of /etc/hosts and without the search domains. */
async function addressesOf(host: string): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address);
}

/** Holds for the whole process, until the next `connect` of the library puts its own transport back. */
export function installTransport(): void {
  setTransportFactory({ factory: () => new Transport(), dnsResolveFn: addressesOf });
}
