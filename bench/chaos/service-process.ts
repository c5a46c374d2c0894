import { type ChildProcess, spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

export const allotMain = join(__dirname, '../../services/cli/main.js');

/** One process of a service, the agent or the consumer, known by what it logs. */
export class ServiceProcess {
  ready = false;
  leading = false;
  /** It exited without a call to `end`. */
  crashed = false;
  private ending = false;
  private readonly child: ChildProcess;
  private readonly ended: Promise<unknown>;

  constructor(
    args: string[],
    env: NodeJS.ProcessEnv,
    logFile: string,
    onLeading: () => void = () => {},
    main: string = allotMain,
  ) {
    const child = spawn(process.execPath, [main, ...args], { env, stdio: ['ignore', 'pipe', 'pipe'] });
    this.child = child;
    this.ended = new Promise((resolve) => child.once('exit', resolve)).then(() => {
      this.crashed = !this.ending;
      this.leading = false;
    });
    child.stderr.on('data', (bytes: Buffer) => appendFileSync(logFile, bytes));
    createInterface(child.stdout).on('line', (line) => {
      appendFileSync(logFile, `${line}\n`);
      const { msg } = JSON.parse(line) as { msg: string };
      if (msg === 'Ready to serve' || msg === 'Joined the cluster') this.ready = true;
      if (msg === 'Left the seat') this.leading = false;
      if (msg !== 'Took the seat') return;
      this.leading = true;
      onLeading();
    });
  }

  get pid(): number {
    return this.child.pid!;
  }

  signal(signal: NodeJS.Signals): void {
    this.child.kill(signal);
  }

  async end(signal: NodeJS.Signals): Promise<void> {
    this.ending = true;
    this.signal(signal);
    this.signal('SIGCONT');
    await this.ended;
  }
}
