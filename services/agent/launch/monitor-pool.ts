import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, realpathSync, rmSync } from 'node:fs';
import { type Server, type Socket, createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import Denque from 'denque';
import { SetupError } from '#os/setup-error';
import { type JournalEntry, parseJournal } from '../decisions/journal';
import type { SessionWord } from '../sessions/session-server';
import { type MonitorRequest, encodeRequest } from './launch-request';

export interface MonitorListener {
  /** A monitor of an earlier agent has come back. Its journal follows, from the start. */
  adopted(key: string): void;
  recorded(key: string, entry: JournalEntry): void;
  wrote(key: string): void;
  toldOfSession(key: string, word: SessionWord): void;
  /** The job's monitor has gone, or can no longer be heard. */
  disconnected(key: string): void;
  /** No monitor could be had for the job. */
  unavailable(key: string, problem: string): void;
}

interface Monitor {
  socket: Socket;
  key?: string;
  /** It may be of another version, so it gets no further job. */
  isAdopted?: boolean;
  hasSessions?: boolean;
  idleSinceMs: number;
}

const socketName = 'monitors.sock';
const idleMs = 30_000;
/** A fork takes a millisecond, unless the machine is in trouble. */
const patienceMs = 30_000;

/** The agent's side of the monitors: it has them forked, hands jobs to the idle ones, and hears from all. */
export class MonitorPool {
  /** Whether jobs can have mount namespaces. Known once it is open. */
  hasNamespaces = false;
  private server: Server | undefined;
  private forker: ChildProcessByStdio<Writable, Readable, null> | undefined;
  private readonly sockets = new Set<Socket>();
  private readonly busy = new Map<string, Monitor>();
  /** The last to become idle is the first to be used, so that the others can time out. */
  private idle: Monitor[] = [];
  private readonly waiting = new Denque<{ key: string; request: Buffer; sinceMs: number }>();
  private forksUnderWay = 0;

  constructor(
    private readonly folder: string,
    private readonly folderId: string,
    private readonly listener: MonitorListener,
  ) {}

  /** False once the folder has been removed, or made anew. */
  get isReachable(): boolean {
    return this.forker !== undefined && existsSync(join(this.folder, socketName));
  }

  /** May be called again: the monitors that have jobs stay connected. */
  async open(): Promise<void> {
    const [cwd, umask] = [process.cwd(), process.umask(0o077)];
    // A socket's address has at most 107 bytes, so it is given relative to the folder.
    process.chdir(this.folder);
    try {
      this.server?.close();
      rmSync(socketName, { force: true });
      this.server = createServer((socket) => this.accept(socket)).listen({ path: socketName, backlog: 4096 });
    } finally {
      process.chdir(cwd);
      process.umask(umask);
    }
    await once(this.server, 'listening');
    await this.startForker();
  }

  start(key: string, request: MonitorRequest): void {
    this.waiting.push({ key, request: encodeRequest(request), sinceMs: performance.now() });
    this.dispatch();
  }

  isConnected(key: string): boolean {
    return this.busy.has(key);
  }

  hasSessions(key: string): boolean {
    return this.busy.get(key)?.hasSessions === true;
  }

  /** Does nothing if the job's monitor is not connected. */
  send(key: string, request: MonitorRequest): void {
    this.busy.get(key)?.socket.write(encodeRequest({ ...request, key }));
  }

  /** Call every second or so. */
  tidy(): void {
    const nowMs = performance.now();
    while (this.idle[0] && nowMs - this.idle[0].idleSinceMs > idleMs) this.idle.shift()!.socket.end();
    if (nowMs - (this.waiting.peekFront()?.sinceMs ?? nowMs) > patienceMs)
      this.giveUp('No monitor has come for a job.');
  }

  /** The monitors with jobs go on, and the others exit. */
  close(): void {
    this.waiting.clear();
    this.busy.clear();
    this.stopForker();
    this.server?.close();
    rmSync(join(this.folder, socketName), { force: true });
    for (const socket of this.sockets) socket.destroy();
  }

  private async startForker(): Promise<void> {
    this.stopForker();
    const scripts = join(__dirname, '../monitor');
    // In a session of its own, out of reach of a terminal's Ctrl-C, and with none of the agent's credentials.
    const forker = spawn(
      'perl',
      ['-I', scripts, join(scripts, 'main.pl'), this.folderId, realpathSync(this.folder)],
      {
        cwd: this.folder,
        env: { PATH: process.env.PATH },
        detached: true,
        stdio: ['pipe', 'pipe', 'inherit'],
      },
    );
    const lines = createInterface({ input: forker.stdout });
    const ended = once(forker, 'exit').then(
      () => [undefined],
      ({ message }: Error) => [undefined, message],
    );
    const [greeting, cause = 'it has exited'] = (await Promise.race([
      once(lines, 'line'),
      ended,
    ])) as string[];
    if (greeting === undefined)
      throw new SetupError(`Cannot run perl, which watches over the jobs: ${cause}. Install it.`);
    [this.forker, this.hasNamespaces] = [forker, greeting === 'namespaces'];
    lines.on('line', (line) => this.giveUp(`It cannot start a process: ${line.replace(/^failed /, '')}.`));
    const onEnd = (): void => {
      if (this.forker === forker) this.stopForker();
    };
    forker.stdin.on('error', onEnd);
    forker.once('exit', onEnd);
    this.dispatch();
  }

  private stopForker(): void {
    this.forker?.stdin.end();
    this.forker?.stdout.destroy();
    this.forker?.unref();
    [this.forker, this.forksUnderWay] = [undefined, 0];
  }

  private giveUp(problem: string): void {
    this.forksUnderWay = 0;
    for (const { key } of this.waiting.splice(0, this.waiting.length) ?? [])
      this.listener.unavailable(key, problem);
  }

  private dispatch(): void {
    while (this.waiting.length > 0 && this.idle.length > 0) {
      const [monitor, { key, request }] = [this.idle.pop()!, this.waiting.shift()!];
      this.busy.set((monitor.key = key), monitor);
      monitor.socket.write(request);
    }
    const missing = this.waiting.length - this.forksUnderWay;
    if (missing <= 0 || !this.forker) return;
    this.forksUnderWay += missing;
    this.forker.stdin.write('.'.repeat(missing));
  }

  private accept(socket: Socket): void {
    const monitor: Monitor = { socket, idleSinceMs: 0 };
    this.sockets.add(socket);
    // A socket that fails is closed too.
    const ignore = (): void => {};
    createInterface({ input: socket })
      .on('error', ignore)
      .on('line', (line) => this.hear(monitor, line));
    socket.on('error', ignore).once('close', () => {
      this.sockets.delete(socket);
      this.idle = this.idle.filter((other) => other !== monitor);
      if (monitor.key === undefined || this.busy.get(monitor.key) !== monitor) return;
      this.busy.delete(monitor.key);
      this.listener.disconnected(monitor.key);
    });
  }

  private hear(monitor: Monitor, line: string): void {
    if (line === '') return void (monitor.key && this.listener.wrote(monitor.key));
    const [{ hello, session, ...entry } = {}] = parseJournal(`${line}\n`) as (JournalEntry & {
      hello?: { hasJob: boolean; hasSessions?: boolean };
      session?: SessionWord;
    })[];
    if (session) return void (monitor.key && this.listener.toldOfSession(monitor.key, session));
    if (hello) {
      monitor.hasSessions = hello.hasSessions;
      monitor.isAdopted = hello.hasJob;
      if (hello.hasJob) return;
      this.forksUnderWay = Math.max(0, this.forksUnderWay - 1);
      return this.release(monitor);
    }
    if (monitor.isAdopted && entry.job) {
      this.busy.set((monitor.key = entry.job.key), monitor);
      this.listener.adopted(monitor.key);
    }
    const { key } = monitor;
    if (key === undefined) return;
    if (entry.empty) this.release(monitor);
    this.listener.recorded(key, entry);
  }

  private release(monitor: Monitor): void {
    if (monitor.key !== undefined) this.busy.delete(monitor.key);
    [monitor.key, monitor.idleSinceMs] = [undefined, performance.now()];
    if (monitor.isAdopted) return void monitor.socket.end();
    this.idle.push(monitor);
    this.dispatch();
  }
}
