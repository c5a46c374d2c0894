import Denque from 'denque';
import type { Refusal, ServiceName, Writer } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { LeadershipLost } from './errors';
import type { Faults } from './faults';
import type { Transaction } from './transaction';

/**
 * Checks a command and emits its events. What it returns builds the reply, from the state at its batch's end. The
 * commit may yet fail then, and later batches change the state, so it only copies from the state and tells nobody.
 */
export type Decision<Result> = (transaction: Transaction) => (state: Cluster) => Result;

export interface WriteOptions {
  /** An id to look up in the archive if it is not in memory. */
  appId?: string;
  /** Likewise, the apps that it comes after. */
  dependencyIds?: string[];
  /** Users take turns. Commands without one, such as nodes' and admins', count as one user's. */
  user?: string;
}

export interface Write extends WriteOptions {
  writer: Writer;
  decide: Decision<unknown>;
  resolve(result: unknown): void;
  fail(error: unknown): void;
}

interface Decided {
  write: Write;
  reply: (state: Cluster) => unknown;
  /** Whether it emitted events. */
  changes: boolean;
}

const [minCandidates, maxCandidates] = [100, 1000];

/** The ids that these commands may need from the archive. */
export function appIdsOf(writes: readonly Write[]): string[] {
  const ids: string[] = [];
  for (const { appId, dependencyIds } of writes) {
    if (appId !== undefined) ids.push(appId);
    if (dependencyIds) ids.push(...dependencyIds);
  }
  return ids;
}

/** The commands of one process, from their arrival to their replies. */
export class Writes {
  private waiting = new Denque<Write>();
  /** Those of the batch that has not been sent to the log yet. */
  private decided: Decided[] = [];
  /** Those of the batch that has, with their replies built. */
  private held: { write: Write; send: () => void }[] = [];
  /** Twice what last filled a batch. Each candidate is sought in the archive, and often only a few dozen fit. */
  private reach = maxCandidates;

  constructor(private readonly faults: Faults) {}

  get size(): number {
    return this.waiting.length;
  }

  add(write: Write): void {
    this.waiting.push(write);
  }

  /** A command that has been decided may have been committed too, whatever went wrong. */
  failAll(refusal: Refusal): void {
    for (const { write } of [...this.held.splice(0), ...this.decided.splice(0)])
      write.fail(this.faults.afterCommit(refusal));
    for (const write of this.waiting.toArray()) write.fail(refusal);
    this.waiting.clear();
  }

  /** The commands that the next batch may have room for. */
  candidates(): Write[] {
    const length = Math.min(this.size, this.reach);
    return Array.from({ length }, (_, place) => this.waiting.peekAt(place)!);
  }

  /** Decides candidates until the transaction is full. False if a fault spoilt it. */
  decide(candidates: readonly Write[], transaction: Transaction, leads: ReadonlySet<ServiceName>): boolean {
    let taken = 0;
    for (const write of candidates) {
      taken++;
      this.waiting.shift();
      if (!leads.has(write.writer)) write.fail(new LeadershipLost());
      else if (!this.decideOne(write, transaction)) return false;
      if (transaction.full) break;
    }
    if (this.size === 0) return true;
    this.reach = Math.min(maxCandidates, Math.max(minCandidates, 2 * taken));
    this.giveOthersTheirTurn();
    return true;
  }

  /** The commands of a batch that will never be sent are decided again, on the state as the log has it. */
  abandon(): void {
    for (const { write } of this.decided.splice(0).reverse()) this.waiting.unshift(write);
  }

  /** Builds the replies of the decided batch, and holds them back. Gives their number. */
  holdReplies(state: Cluster): number {
    this.held = this.decided.splice(0).map(({ write, reply, changes }) => {
      try {
        const result = reply(state);
        return { write, send: (): void => write.resolve(result) };
      } catch (error) {
        return { write, send: (): void => write.fail(changes ? this.faults.afterCommit(error) : error) };
      }
    });
    return this.held.length;
  }

  /** Call once their batch has landed. */
  sendReplies(): void {
    for (const { send } of this.held.splice(0)) send();
  }

  /** When a batch is full, its users go behind the rest, so that nobody waits for all of another's flood. */
  private giveOthersTheirTurn(): void {
    const served = new Set(this.decided.map(({ write }) => write.user));
    const [first, later]: [Write[], Write[]] = [[], []];
    for (const write of this.waiting.toArray()) (served.has(write.user) ? later : first).push(write);
    if (first.length > 0) this.waiting = new Denque(first.concat(later));
  }

  /** False if the command threw after it had begun to change the state. It alone is refused. */
  private decideOne(write: Write, transaction: Transaction): boolean {
    const before = transaction.state.seq;
    transaction.writeAs(write.writer);
    try {
      const reply = write.decide(transaction);
      this.decided.push({ write, reply, changes: transaction.state.seq > before });
    } catch (error) {
      if (transaction.state.seq > before) {
        write.fail(
          this.faults.report(error, 'A command failed halfway; its batch is decided again without it'),
        );
        return false;
      }
      // A refusal waits for the commit too: it may rest on what was decided just before it.
      const reply = (): never => {
        throw error;
      };
      this.decided.push({ write, reply, changes: false });
    }
    return true;
  }
}
