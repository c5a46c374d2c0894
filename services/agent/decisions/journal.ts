// A job's journal is a file of JSON lines that its monitor appends to, and that stays until the scheduler has heard
// of the job's end. It is all that a new agent knows of the job. Times are those of the machine's monotonic clock.

export interface JobHeader {
  /** Names the job on disk. */
  key: string;
  id: string;
  atMs: number;
  /** Seconds. */
  maxRuntime?: number;
  /** Seconds in which it may save its work once its time is up. */
  grace?: number;
  /** MiB. */
  memoryLimit?: number;
  vcores: number;
  /** The instances that it was granted. */
  gpus: number[];
  /** These only word a failure to start. */
  program: string;
  account: string;
  uid?: number;
  cwd?: string;
  output?: string;
}

/** Why the agent acted on a job. `stop` is the scheduler's order, and `leftovers` follows the first process's exit. */
export type SignalCause = 'warning' | 'stop' | 'timeout' | 'out-of-memory' | 'leaving' | 'leftovers';

/** The monitor writes it just before it sends the signal, if there is one to send. */
export interface Signalled {
  cause: SignalCause;
  signal?: 'TERM' | 'KILL';
  /** When the grace ends. */
  deadlineMs: number;
  /** The scheduler's deadline, which names the warning that this answers. */
  warning?: string;
  /** MiB, at the moment that it was found over its limit. */
  memory?: number;
}

export interface LaunchFailure {
  step: 'folder' | 'view' | 'cgroup' | 'fork' | 'account' | 'secret' | 'cwd' | 'output' | 'exec';
  errno: number;
}

export interface Exit {
  code?: number;
  signal?: number;
  /** Null where the monitor has no monotonic clock. */
  atMs: number | null;
  /** The kernel had killed the job at its cgroup's own limit. */
  outOfMemory?: boolean;
}

/** One line. It has exactly one of these fields. */
export interface JournalEntry {
  job?: JobHeader;
  /** `started` is in clock ticks since the boot. */
  monitor?: { pid: number; started: number | null };
  process?: { pid: number; started?: number | null };
  failure?: LaunchFailure;
  signalled?: Signalled;
  /** Replaces the header's `maxRuntime`, and any earlier such entry. */
  retimed?: { maxRuntime: number };
  /** The monitor itself got SIGTERM, and passed it on. */
  shutdown?: object;
  /** Of the first process. */
  exit?: Exit;
  /** The last entry: no process is left, and all output is stored. `outputEnd` tells of a loss that no file shows. */
  empty?: { cpuSeconds: number; peakKiB: number; outputEnd?: number };
}

/** A journal by kind of entry. */
export interface JobFacts extends Omit<JournalEntry, 'signalled'> {
  signals: Signalled[];
  /** Those of `signals` that the exit can have been an answer to. */
  beforeExit: Signalled[];
}

export function factsOf(entries: readonly JournalEntry[]): JobFacts {
  const facts: JobFacts = { signals: [], beforeExit: [] };
  for (const { signalled, ...entry } of entries) {
    if (signalled) facts.signals.push(signalled);
    if (signalled && !facts.exit) facts.beforeExit.push(signalled);
    if (!entry.shutdown || !facts.exit) Object.assign(facts, entry);
  }
  return facts;
}

/** A line that a full disk or a power cut left unfinished ends the journal. */
export function parseJournal(text: string): JournalEntry[] {
  const entries: JournalEntry[] = [];
  try {
    for (const line of text.split('\n').slice(0, -1)) entries.push(JSON.parse(line) as JournalEntry);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  return entries;
}
