import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EventCursor } from '#client';
import type { Random } from '../oracle/random';
import { ServiceProcess } from './service-process';
import { until } from './until';

/** A process that reads events with an ordinary credential. It is killed at any moment, whatever else is wrong. */
export class Consumer {
  kills = 0;
  private process: ServiceProcess;
  private readonly cursorFile: string;
  private readonly seenFile: string;
  private readonly calm = new AbortController();
  private readonly killing: Promise<void>;

  constructor(
    private readonly home: string,
    private readonly natsUrl: string,
    random: Random,
  ) {
    [this.cursorFile, this.seenFile] = [join(home, 'consumer-cursor'), join(home, 'consumer-seen')];
    writeFileSync(this.seenFile, '');
    this.process = this.start();
    this.killing = this.keepKilling(random);
  }

  /** The position of each event that it handled, in that order, once it has read the log up to `seq`. */
  async seenUpTo(seq: number): Promise<number[]> {
    this.calm.abort();
    await this.killing;
    await until('the consumer has read the whole log', () => {
      if (this.process.crashed) throw new Error('The consumer ended by itself.');
      if (!existsSync(this.cursorFile)) return false;
      return (JSON.parse(readFileSync(this.cursorFile, 'utf8')) as EventCursor).after >= seq;
    });
    await this.stop();
    return readFileSync(this.seenFile, 'utf8').split('\n').slice(0, -1).map(Number);
  }

  async stop(): Promise<void> {
    this.calm.abort();
    await this.killing;
    await this.process.end('SIGKILL');
  }

  private async keepKilling(random: Random): Promise<void> {
    const { signal } = this.calm;
    // The longer lives outlast whole faults.
    while (
      await sleep(random.between(200, random.chance(20) ? 15_000 : 3000), true, { signal }).catch(() => false)
    ) {
      if (this.process.crashed) return;
      await this.process.end('SIGKILL');
      this.kills++;
      this.process = this.start();
    }
  }

  private start(): ServiceProcess {
    const env = { ...process.env, ALLOT_NATS_URL: this.natsUrl };
    const [log, main] = [join(this.home, 'logs', 'consumer.log'), join(__dirname, 'consumer-main.js')];
    return new ServiceProcess([this.cursorFile, this.seenFile], env, log, undefined, main);
  }
}
