import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Stands before a gateway. A request whose path matches `stalls` is never answered, even after that has changed. */
export class StallingProxy {
  stalls: RegExp | undefined;
  /** The paths of the stalled requests that the browser still waits for. */
  readonly held: string[] = [];
  /** The paths of the requests that have been answered. */
  readonly answered: string[] = [];
  origin = '';

  private readonly server = createServer((asked, reply) => {
    const { url: path = '', method, headers } = asked;
    if (this.stalls?.test(path)) {
      this.held.push(path);
      return void reply.on('close', () => this.held.splice(this.held.indexOf(path), 1));
    }
    const onward = request(`${this.gateway}${path}`, { method, headers }, (answer) => {
      answer.pipe(reply.writeHead(answer.statusCode!, answer.headers));
      answer.on('end', () => this.answered.push(path));
    });
    asked.pipe(onward.on('error', () => reply.destroy()));
  });

  private constructor(private readonly gateway: string) {}

  static async before(gateway: string): Promise<StallingProxy> {
    const proxy = new StallingProxy(gateway);
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    proxy.origin = `http://127.0.0.1:${(proxy.server.address() as AddressInfo).port}`;
    return proxy;
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }
}
