import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { type Client, connect } from '#client';
import { AllotProcess, allot, until } from './allot-process';
import { scratchFolder } from './scratch-home';

/** One run of an example, from the repository's root, with no variables but PATH and those given. */
export class Example {
  stdout = '';
  stderr = '';
  readonly status: Promise<number | null>;
  private readonly child: ChildProcess;

  constructor([program, ...args]: string[], variables: Record<string, string>) {
    const env = { PATH: process.env.PATH, ...variables };
    const cwd = join(__dirname, '../..');
    this.child = spawn(program!, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
    this.child.stdout!.setEncoding('utf8').on('data', (text: string) => (this.stdout += text));
    this.child.stderr!.setEncoding('utf8').on('data', (text: string) => (this.stderr += text));
    this.status = new Promise((resolve) => this.child.on('close', resolve));
  }

  get lines(): string[] {
    return this.stdout.split('\n').slice(0, -1);
  }

  /** Its lines, once it has ended with this status. */
  async output(status = 0): Promise<string[]> {
    if ((await this.status) !== status) throw new Error(`It ended otherwise:\n${this.stdout}${this.stderr}`);
    return this.lines;
  }

  /** Waits for something that it brings about, and fails at once if it ends first. */
  async until(happened: () => unknown): Promise<void> {
    await until(() => {
      if (this.child.exitCode !== null) throw new Error(`It ended early:\n${this.stdout}${this.stderr}`);
      return happened();
    });
  }

  end(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> {
    this.child.kill(signal);
    return this.status;
  }
}

/** An `allot up` as other machines meet it: over TLS, on a port that outlasts a restart. */
export class ExampleRig {
  readonly home = scratchFolder();
  admin!: Client;
  private up!: AllotProcess;
  private port?: number;
  private readonly examples: Example[] = [];

  async start(): Promise<void> {
    this.port ??= await freePort();
    const flags = ['--free-ports', '--no-agent', '--listen', `127.0.0.1:${this.port}`];
    this.up = new AllotProcess(['up', ...flags], { ALLOT_HOME: this.home });
    await this.up.until(() => this.up.stdout.includes('Allot is up'));
    const { natsUrl } = JSON.parse(readFileSync(join(this.home, 'connection.json'), 'utf8'));
    this.admin = await connect({ natsUrl });
  }

  /** The URL of a new credential. */
  async issue(kind: 'user' | 'node', name: string): Promise<string> {
    return (await allot([kind, 'add', name, '--json'], { ALLOT_HOME: this.home })).json().natsUrl;
  }

  run(command: string[], ALLOT_NATS_URL: string, more: Record<string, string> = {}): Example {
    // The admin's login may do anything, so an example that works with it proves nothing.
    expect(new URL(ALLOT_NATS_URL).username).toMatch(/^(user|node)~/);
    const example = new Example(command, { ALLOT_NATS_URL, ...more });
    this.examples.push(example);
    return example;
  }

  /** Ends the examples, and removes the nodes that they leave. */
  async clear(): Promise<void> {
    await Promise.all(this.examples.splice(0).map((example) => example.end()));
    for await (const { id } of this.admin.list('node.list')) await this.admin.call('node.remove', { id });
  }

  async stop(): Promise<void> {
    await this.admin?.close();
    await this.up?.end();
  }

  async remove(): Promise<void> {
    await this.stop();
    rmSync(this.home, { recursive: true, force: true });
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
