import type { Event, LoggedEvent } from '#contracts';
import { limits } from '#contracts/wire';
import { timeOf } from '#core/views/page';
import type { History } from '../history';
import type { Subjects } from '../search';
import type { EventPlace } from './chapter';
import { Names } from './names';

export type Logged<Type extends Event['type']> = LoggedEvent & { type: Type };

/** Fetching a commit takes about as long as parsing this many of its events. */
const commitCostEvents = 50;

/** What one story reads from the log. Whatever it looks up, it looks up once. */
export class Sources {
  readonly names = new Names();
  private readonly known = new Map<number, LoggedEvent>();
  private readonly submissions = new Map<string, Logged<'app.submitted'> | undefined>();

  constructor(
    readonly history: History,
    readonly nowMs: number,
  ) {}

  get now(): EventPlace {
    return { seq: this.history.present.seq, at: timeOf(this.nowMs) };
  }

  async fetch(seqs: number[]): Promise<LoggedEvent[]> {
    const missing = seqs.filter((seq) => !this.known.has(seq));
    for (const [seq, event] of await this.history.eventsAt(missing)) {
      this.known.set(seq, event);
      this.names.note(event);
    }
    return seqs.flatMap((seq) => this.known.get(seq) ?? []);
  }

  /** Undefined if the event there is of another type. */
  async at<Type extends Event['type']>(seq: number, type: Type): Promise<Logged<Type> | undefined> {
    const [event] = await this.fetch([seq]);
    return event?.type === type ? (event as Logged<Type>) : undefined;
  }

  async submission(app: string): Promise<Logged<'app.submitted'> | undefined> {
    if (!this.submissions.has(app)) {
      const seq = await this.history.firstAbout('app', app);
      this.submissions.set(app, seq === undefined ? undefined : await this.at(seq, 'app.submitted'));
    }
    return this.submissions.get(app);
  }

  /** Undefined for version 0, which nobody applied. */
  version(version: number): Promise<Logged<'config.applied'> | undefined> {
    return this.at(this.history.present.versions[version - 1] ?? 0, 'config.applied');
  }

  /** The number of the version that was in force at a position. */
  versionAt(seq: number): number {
    return this.history.present.versions.findLastIndex((applied) => applied <= seq) + 1;
  }

  /** Visits events until the story's budget is spent. Gives the first event that it did not visit, if any. */
  async read(
    subjects: Subjects,
    [fromSeq, toSeq]: [number, number?],
    visit: (event: LoggedEvent) => void,
  ): Promise<LoggedEvent | undefined> {
    let [spent, lastAt] = [0, ''];
    for await (const event of this.history.events(subjects, fromSeq, toSeq)) {
      spent += event.at === lastAt ? 1 : commitCostEvents;
      if (spent > limits.storyEvents) return event;
      lastAt = event.at;
      this.names.note(event);
      visit(event);
    }
    return undefined;
  }
}
