import Denque from 'denque';
import type { EventType } from '#contracts';
import type { EventReader } from '#core/views/event-page';
import type { Clock } from '#runtime/replica/ports';
import type { TailEntry } from './event-tail';

interface Waiting {
  reader: EventReader;
  /** Takes the position up to which the reader has had nothing to hear. */
  resume(quietThrough: number): void;
  cancelTimer(): void;
}

/** For how long woken readers are answered before the commit loop gets its turn. */
const answeringMs = 5;

/** Under these names wait those who hear every event, and the others for the public ones. No user can have them. */
const [auditors, everyone] = [' auditors', ' everyone'];

/** The long polls. An event wakes only those who asked for it, and users are then answered in turn. */
export class WaitingReaders {
  /** By whose events they hear, then by type; under `undefined` are those who take any type. */
  private readonly waiting = new Map<string, Map<EventType | undefined, Set<Waiting>>>();
  /** The next user first. */
  private readonly woken = new Map<string, Denque<() => void>>();
  private isAnswering = false;

  /** `end` gives the position of the last event that `wake` has been told of. */
  constructor(
    private readonly clock: Clock,
    private readonly end: () => number,
  ) {}

  add(reader: EventReader, waitMs: number, resume: Waiting['resume']): void {
    const waiting: Waiting = {
      reader,
      resume,
      cancelTimer: this.clock.after(waitMs, () => this.release(waiting, this.end())),
    };
    for (const name of namesOf(reader)) {
      const byType = this.waiting.get(name) ?? new Map<EventType | undefined, Set<Waiting>>();
      this.waiting.set(name, byType);
      for (const type of reader.types ?? [undefined])
        byType.set(type, (byType.get(type) ?? new Set<Waiting>()).add(waiting));
    }
  }

  wake(entry: TailEntry): void {
    this.wakeUnder(auditors, entry);
    if (entry.to !== 'auditors') this.wakeUnder(entry.to === 'owner' ? entry.owner! : everyone, entry);
  }

  wakeAll(): void {
    for (const byType of this.waiting.values())
      for (const some of byType.values()) for (const waiting of some) this.release(waiting, this.end());
  }

  private wakeUnder(name: string, { type, seq }: TailEntry): void {
    const byType = this.waiting.get(name);
    if (!byType) return;
    for (const waiting of byType.get(type) ?? []) this.release(waiting, seq - 1);
    for (const waiting of byType.get(undefined) ?? []) this.release(waiting, seq - 1);
  }

  private release(waiting: Waiting, quietThrough: number): void {
    const { reader } = waiting;
    waiting.cancelTimer();
    for (const name of namesOf(reader)) {
      const byType = this.waiting.get(name)!;
      for (const type of reader.types ?? [undefined]) {
        const some = byType.get(type)!;
        if (some.delete(waiting) && some.size === 0) byType.delete(type);
      }
      if (byType.size === 0) this.waiting.delete(name);
    }
    const line = this.woken.get(reader.user) ?? new Denque<() => void>();
    line.push(() => waiting.resume(quietThrough));
    this.woken.set(reader.user, line);
    if (!this.isAnswering) void this.answer();
  }

  private async answer(): Promise<void> {
    this.isAnswering = true;
    // The rest of the commit that woke the first reader goes into the same reply.
    await Promise.resolve();
    let untilMs = this.clock.now() + answeringMs;
    for (const [user, line] of this.woken) {
      this.woken.delete(user);
      if (line.length > 1) this.woken.set(user, line);
      line.shift()!();
      if (this.clock.now() <= untilMs) continue;
      await this.clock.yieldToEventLoop();
      untilMs = this.clock.now() + answeringMs;
    }
    this.isAnswering = false;
  }
}

function namesOf({ user, hearsAll }: EventReader): string[] {
  return hearsAll ? [auditors] : [user, everyone];
}
