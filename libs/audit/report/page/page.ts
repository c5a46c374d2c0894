import { type ComponentChild, h } from 'preact';
import { renderToString } from 'preact-render-to-string';
import type { Moment } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import { TimeZone } from '#core/time/time-zone';
import { counted } from '../../history/stories/wording';
import type { PassedReport, Report } from '../report';
import { capacitySection, guaranteeSection, kindsOf } from './capacity';
import { facts, paragraph, plain } from './elements';
import { changeSections, reservationSection } from './records';
import { style } from './style';
import { timeText } from './units';
import { gpuUseSection, preemptionSection, usageSection } from './usage';
import { failedVerdict, passedVerdict, signOff } from './verdict';

/** The browser enforces that the page runs nothing and fetches nothing. */
const policy = "default-src 'none'; style-src 'unsafe-inline'";

function periodText({ period, request }: Report, zone: TimeZone): string {
  const text = (moment: Moment | undefined, absent: string): string =>
    !moment ? absent : 'atMs' in moment ? timeText(zone, moment.atMs) : `position ${moment.seq}`;
  const [from, to] = period ? [period.start, period.end] : [request.from, request.to];
  return `${text(from, "the log's start")} to ${text(to, "the log's end")}`;
}

function header(report: Report, zone: TimeZone): ComponentChild {
  const { request, source, period } = report;
  const events = period ? period.end.seq - period.start.seq : 0;
  const positions = period && events > 0 ? `, at positions ${period.start.seq + 1} to ${period.end.seq}` : '';
  return h(
    'header',
    null,
    h('h1', null, 'Allot audit report'),
    facts([
      ['Period', h('b', null, periodText(report, zone))],
      ['Time zone', `${request.timeZone}, for every time on this page`],
      [
        'Source',
        `The ${source.kind} ${plain(source.name)}${period ? `: ${counted(events, 'event')} in the period${positions}` : ''}`,
      ],
      ['Written', timeText(zone, request.nowMs)],
    ]),
  );
}

/** Says where the log covers less than was asked for. */
export function gapsOf(
  { period: { start, end, firstMs, askedEndMs }, source }: PassedReport,
  zone: TimeZone,
): string[] {
  const reach = source.kind === 'export' ? "the export's last event is at" : 'it is only';
  return [
    ...(askedEndMs === undefined
      ? []
      : [
          `The period is cut short: it was asked for until ${timeText(zone, askedEndMs)}, but ${reach} ${timeText(zone, end.atMs)}.`,
        ]),
    ...(start.atMs < firstMs ? [`The log begins only at ${timeText(zone, firstMs)}.`] : []),
  ];
}

function findings(report: PassedReport, zone: TimeZone): ComponentChild {
  const { timeline, byQueue, byUser, reservations, changes, preemptions } = report.figures;
  const [{ shown }, gaps] = [kindsOf(timeline), gapsOf(report, zone)];
  // A period over which the clock was set back can have usage and no length to chart.
  const kinds = shown.length > 0 ? shown : ['gpu', 'vcores', 'memory'];
  return [
    gaps.length > 0 && h('div', { class: 'banner warning' }, gaps.map(paragraph)),
    passedVerdict(report),
    capacitySection(timeline, zone),
    guaranteeSection(timeline, zone),
    usageSection('queue', byQueue, kinds),
    usageSection('user', byUser, kinds),
    gpuUseSection('queue', byQueue),
    gpuUseSection('user', byUser),
    reservationSection(reservations, zone),
    preemptionSection(preemptions, kinds),
    changeSections(changes, zone),
    signOff(report, periodText(report, zone)),
  ];
}

export function zoneOf({ request: { timeZone } }: Report): TimeZone {
  const zone = TimeZone.named(timeZone);
  if (!zone)
    throw new Refusal(
      'invalid',
      `The time zone ${quote(timeZone)} is not an IANA name, such as Europe/Berlin.`,
    );
  return zone;
}

/** One HTML document that needs nothing else. */
export function pageOf(report: Report): string {
  const zone = zoneOf(report);
  const page = h(
    'html',
    { lang: 'en' },
    h(
      'head',
      null,
      h('meta', { charset: 'utf-8' }),
      h('meta', { 'http-equiv': 'Content-Security-Policy', content: policy }),
      h('meta', { name: 'viewport', content: 'width=device-width, initial-scale=1' }),
      h(
        'title',
        null,
        `${report.verdict.ok ? '' : 'FAILED: '}Allot audit report, ${periodText(report, zone)}`,
      ),
      h('style', { dangerouslySetInnerHTML: { __html: style } }),
    ),
    h('body', null, header(report, zone), report.figures ? findings(report, zone) : failedVerdict(report)),
  );
  return `<!doctype html>\n${renderToString(page)}\n`;
}
