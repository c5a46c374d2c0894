import type { BudgetPeriod, UsedHours } from '#contracts';
import { isCurrent } from '#core/cluster/budgets';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';

/** The part of a period that had passed when its counting began, at position `seq`. Only history knows its usage. */
export interface UncountedSpan {
  seq: number;
  per: BudgetPeriod;
  fromMs: number;
  toMs: number;
  /** The position of the last `clock.set` to a time before the span. The span lies after it. */
  settingSeq: number | undefined;
}

export function uncountedSpans(state: Cluster): UncountedSpan[] {
  const spans: UncountedSpan[] = [];
  for (const spending of state.budgets.periods.values()) {
    const { seq, per, fromMs, partialAtMs: toMs } = spending;
    if (toMs === undefined || !isCurrent(state, spending)) continue;
    const settingSeq = state.clock.settings.findLast(({ atMs }) => atMs < fromMs)?.seq;
    spans.push({ seq, per, fromMs, toMs, settingSeq });
  }
  return spans.sort((a, b) => a.seq - b.seq);
}

/** Writes the usage of a span into the log, unless its period has meanwhile ended or been opened again. */
export function carryBalance(draft: Draft, span: UncountedSpan, used: UsedHours[]): void {
  const { state, nowMs } = draft;
  const isWanted = uncountedSpans(state).some(({ seq, toMs }) => seq === span.seq && toMs === span.toMs);
  if (isWanted && nowMs < state.budgets.periods.get(span.per)!.untilMs)
    draft.emit({ type: 'budget.carried', cause: span.seq, per: span.per, used });
}
