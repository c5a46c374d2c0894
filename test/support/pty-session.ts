import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { join } from 'node:path';
import { until } from './allot-process';

/** A command on a real terminal. It sees no variable but those that it is given, and the `PATH`. */
export class PtySession {
  output = '';
  readonly ended: Promise<{ status: number; restored: boolean }>;
  private readonly driver: ChildProcessWithoutNullStreams;

  constructor(command: string[], variables: Record<string, string>) {
    const settings = Object.entries({ PATH: process.env.PATH, TERM: 'xterm', ...variables });
    const words = ['env', '-i', ...settings.map((pair) => pair.join('=')), ...command];
    this.driver = spawn(process.env.PYTHON || 'python3', [join(__dirname, 'pty-driver.py'), ...words]);
    let report = '';
    this.driver.stdout.setEncoding('utf8').on('data', (text: string) => (this.output += text));
    this.driver.stderr.setEncoding('utf8').on('data', (text: string) => (report += text));
    this.ended = new Promise((resolve) => this.driver.on('close', resolve)).then(() => JSON.parse(report));
  }

  /** Forgets the output so far. */
  send(order: { keys: string } | { size: [number, number] } | { signal: NodeJS.Signals }): void {
    this.output = '';
    this.driver.stdin.write(`${JSON.stringify(order)}\n`);
  }

  async shows(text: RegExp): Promise<void> {
    await until(() => text.test(this.output) || this.driver.exitCode !== null).catch(() => undefined);
    expect(this.output).toMatch(text);
  }

  /** Kills the command if it still runs. */
  async close(): Promise<void> {
    this.driver.stdin.end();
    await this.ended;
  }
}
