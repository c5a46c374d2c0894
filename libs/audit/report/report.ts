import type { Moment } from '#contracts';
import { Refusal } from '#contracts/wire';
import { genesis } from '#runtime/replica/chain';
import type { Commit, Position } from '#runtime/replica/ports';
import type { Verification, Verified } from '../verify/verify';
import { type Figures, figuresOf } from './figures';
import { type Period, PeriodFinder } from './period';

type Commits = AsyncIterable<Commit> | Iterable<Commit>;

/** A log that can be read more than once. */
export interface ReportSource {
  kind: 'export' | 'database';
  /** How the page names it. */
  name: string;
  commits: () => Commits;
  /** Verifies the whole log, and passes its commits through `watch`. */
  verify: (
    anchor: Position | undefined,
    watch: (commits: Commits) => AsyncIterable<Commit>,
  ) => Promise<Verification>;
}

export interface ReportRequest {
  from?: Moment;
  to?: Moment;
  /** The IANA zone in which the page writes times. */
  timeZone: string;
  anchor?: Position;
  nowMs: number;
}

interface Heading {
  request: ReportRequest;
  source: Pick<ReportSource, 'kind' | 'name'>;
}

export interface PassedReport extends Heading {
  verdict: Verified;
  period: Period;
  figures: Figures;
}

/** A log that fails gives no figures: nothing in it can be relied on until the failure is understood. */
export interface FailedReport extends Heading {
  verdict: Exclude<Verification, Verified>;
  period?: undefined;
  figures?: undefined;
}

export type Report = PassedReport | FailedReport;

/**
 * Reads the log twice: to verify it and find the period's positions, and then for the figures. The second reading must
 * arrive at a hash that the first one saw, so both are of one log, and no table beside the log is trusted.
 */
export async function buildReport(source: ReportSource, request: ReportRequest): Promise<Report> {
  const heading = { request, source: { kind: source.kind, name: source.name } };
  const finder = new PeriodFinder(request.from, request.to);
  const verdict = await source.verify(request.anchor, (commits) => finder.watch(commits));
  if (!verdict.ok) return { ...heading, verdict };
  if (verdict.seq === genesis.seq) throw new Refusal('not-found', 'The log has no events to report on.');

  // An export does not say what ran after its last commit.
  const period = finder.period(source.kind === 'database' ? request.nowMs : undefined);
  return { ...heading, verdict, period, figures: await figuresOf(source.commits(), period) };
}
