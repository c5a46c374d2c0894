import { type Chapter, type LoggedEvent, builtInConfiguration, upcastConfiguration } from '#contracts';
import { limits } from '#contracts/wire';
import { indexName, settingNamesOf } from '../setting-names';
import { ChapterBuilder } from './chapter';
import { positionsOf } from './index-positions';
import { type Setting, settingsBehind } from './settings-behind';
import type { Logged, Sources } from './sources';
import { describeChange } from './versions';
import { listed, saying } from './wording';

/** The events that can rest on a setting, by what a sentence calls them. */
const decisions: Partial<Record<LoggedEvent['type'], string>> = {
  'app.submitted': 'submission',
  'app.admitted': 'wait',
  'app.updated': 'change of the app',
  'app.ended': 'end of the app',
  'task.waiting': 'wait',
  'container.idle': 'warning of idle GPUs',
  'hold.placed': 'hold',
  'hold.ended': 'end of the hold',
  'limit.held': 'hold',
  'limit.released': 'end of the hold',
  'preemption.proposed': 'proposed preemption',
  'preemption.accepted': 'preemption',
  'queue.created': 'creation of the queue',
  'queue.removed': 'removal of the queue',
  'budget.reached': 'mark of the budget',
  'node.silent': 'silence',
  'node.lost': 'loss',
  'node.draining': 'drain',
  'reservation.created': 'booking',
  'reservation.updated': 'new plan',
  'reservation.recurred': 'skipped occurrence',
  'reservation.ended': 'cancellation',
};

export function describeVersion(applied: Logged<'config.applied'> | undefined): string {
  return applied
    ? `configuration version ${applied.version}, which ${applied.by} applied at position ${applied.seq}`
    : 'the built-in configuration';
}

/** Ends a story's chains of causes: the version in force for each decision, and who last set the settings behind it. */
export class Grounds {
  private readonly noted = new Map<string, { seq: number; queue?: string }>();
  private readonly changedAt = new Map<string, number[]>();
  private unexamined: LoggedEvent | undefined;

  constructor(private readonly sources: Sources) {}

  /** Give it any event. Of like decisions under one version, it keeps the first. */
  note(event: LoggedEvent, queue?: string): void {
    const isWarning = event.type === 'container.warned';
    if (!isWarning && !decisions[event.type]) return;
    const { reason, limit } = event as { reason?: string; limit?: string };
    const seq = isWarning ? event.cause : event.seq;
    const isAlone = isWarning || /^(app|preemption\.accepted)/.test(event.type);
    const key = isAlone
      ? String(seq)
      : `${event.type} ${reason ?? limit} ${queue} ${this.sources.versionAt(seq)}`;
    if (this.noted.has(key)) return;
    if (this.noted.size < limits.storyDecisions) this.noted.set(key, { seq, queue });
    else this.unexamined ??= event;
  }

  /** One chapter, or none if nothing rested on a setting. */
  async chapters(): Promise<Chapter[]> {
    const { sources, unexamined } = this;
    const [chapter, told] = [new ChapterBuilder('The configuration behind it'), new Set<string>()];
    const noted = [...this.noted.values()].sort((a, b) => a.seq - b.seq);
    await sources.fetch(noted.map(({ seq }) => seq));
    for (const { seq, queue } of noted) {
      const event = (await sources.fetch([seq]))[0]!;
      const applied = await sources.version(sources.versionAt(seq));
      const config = applied ? upcastConfiguration(applied.config) : builtInConfiguration;
      const settings = settingsBehind(config, event, queue);
      const lines: string[] = [];
      for (const setting of settings) lines.push(...(await this.lastSet(setting, seq)));
      // An app's story opens with the version in force.
      if (settings.length === 0 || (lines.length === 0 && event.type === 'app.submitted')) continue;
      const key = [decisions[event.type], applied?.version, ...lines].join();
      if (told.has(key)) continue;
      told.add(key);
      const defaults = lines.length > 0 ? '' : ' No version had set the settings behind it.';
      chapter.add(event, `The ${decisions[event.type]} came under ${describeVersion(applied)}.${defaults}`);
      for (const line of new Set(lines)) chapter.add(event, line);
    }
    if (unexamined)
      chapter.add(
        unexamined,
        '(Later decisions are left out; "allot audit explain event POSITION" traces any one.)',
      );
    return told.size > 0 || unexamined ? [await chapter.written()] : [];
  }

  /** A sentence, or none if the setting has always had its default. */
  private async lastSet([what, names]: Setting, beforeSeq: number): Promise<string[]> {
    let last = 0;
    for (const name of names) {
      if (!this.changedAt.has(name))
        this.changedAt.set(name, (await positionsOf(this.sources.history, 'setting', indexName(name))).seqs);
      last = Math.max(last, this.changedAt.get(name)!.findLast((seq) => seq < beforeSeq) ?? 0);
    }
    const applied = await this.sources.at(last, 'config.applied');
    if (!applied) return [];
    const { version, by, comment, changes } = applied;
    const own = changes.filter((change) => settingNamesOf(change).some((name) => names.includes(name)));
    return [
      `Version ${version} (position ${last}) last set ${what}, when ${by} ${listed(own.map(describeChange))}${saying(comment)}.`,
    ];
  }
}
