import { type ComponentChild, h } from 'preact';
import type { Position } from '#runtime/replica/ports';
import { counted } from '../../history/stories/wording';
import type { Finding } from '../../verify/stored/stored-check';
import type { FailedReport, PassedReport } from '../report';
import { code, facts, paragraph, plain, section } from './elements';
import { numberText } from './units';

const anchorText = ({ seq, hash }: Position): string => `${seq}:${hash}`;

function list(title: string, items: (string | false)[]): ComponentChild {
  return h(
    'div',
    null,
    h('h3', null, title),
    h(
      'ul',
      null,
      items.map((item) => item && h('li', null, item)),
    ),
  );
}

function omissionOf(finding: Finding): string | false {
  if (finding.status === 'skipped') return `${finding.table}: ${finding.reason}.`;
  return finding.status === 'unreadable' && `${finding.table}, which this database role may not read.`;
}

function scope({ verdict, request: { anchor }, source }: PassedReport): ComponentChild {
  const { grants, placings, requests, bookings, partlyCheckedBookings, preemptions, stored } = verdict;
  const compared = stored.flatMap((finding) =>
    finding.status === 'checked' ? `${finding.table} (${numberText(finding.rows)})` : [],
  );
  const isExport = source.kind === 'export';
  return h(
    'div',
    { class: 'scope' },
    list('Checked', [
      'No commit is missing, each matches its hash, and every event replays.',
      anchor !== undefined &&
        `Nothing through position ${anchor.seq} has changed since the earlier anchor was taken.`,
      `${counted(grants, 'grant')}, each against its node's room, its partition and its queue's maximum.`,
      `The queue and priority of every app, at its submission and each update (${numberText(placings)} in all), against the mappings and priority ACLs.`,
      `${counted(requests, 'request')}, each for whether its author was allowed to make it.`,
      `${counted(bookings, 'booking')}, against the guarantee and the user's terms.`,
      `${counted(preemptions, 'preemption')}, each for an enabled ground, victims that could be taken, and its deadline.`,
      compared.length > 0 && `What the database keeps beside the log: ${compared.join(', ')}.`,
    ]),
    list('Not checked', [
      anchor
        ? `That the log was not rewritten after position ${anchor.seq}, before this report.`
        : 'That the log was not rewritten as a whole: no earlier anchor was given.',
      isExport && "The database's other tables, which an export does not hold. No figure here rests on them.",
      ...stored.map(omissionOf),
      partlyCheckedBookings > 0 &&
        `The later occurrences of ${counted(partlyCheckedBookings, 'recurring booking')}.`,
      'Fairness, the order of grants, user limits, and whether a preemption was needed.',
      'That the people named really acted, that the clock was right, and that nodes ran what they were granted.',
    ]),
  );
}

export function passedVerdict(report: PassedReport): ComponentChild {
  const { verdict, request } = report;
  return section(
    'Verdict',
    h(
      'div',
      { class: 'banner passed' },
      h('strong', null, 'The log passed verification'),
      paragraph(
        `From its first event through position ${verdict.seq}. Every figure below is computed from those same events.`,
      ),
    ),
    facts([
      ['Earlier anchor', request.anchor ? code(anchorText(request.anchor)) : 'None was given.'],
      ['New anchor', code(anchorText(verdict))],
      ['State digest', code(verdict.digest)],
    ]),
    scope(report),
  );
}

export function failedVerdict({ verdict: { error }, request }: FailedReport): ComponentChild {
  return section(
    'Verdict',
    h(
      'div',
      { class: 'banner failed' },
      h('strong', null, 'VERIFICATION FAILED. Do not sign off this period.'),
      paragraph(`At position ${error.seq}: ${plain(error.message, 2000)}`),
    ),
    facts([['Earlier anchor', request.anchor ? code(anchorText(request.anchor)) : 'None was given.']]),
    paragraph(
      'Verification stops at the first failure, so there may be more. This report has no figures and no new anchor, since they would rest on records that did not pass. Keep the earlier anchor and the evidence, and ask the operators for the cause.',
    ),
  );
}

export function signOff({ verdict, request }: PassedReport, period: string): ComponentChild {
  const blank = (name: string): ComponentChild => h('div', null, name);
  return h(
    'section',
    { class: 'sign-off' },
    h('h2', null, 'Sign-off'),
    paragraph(
      `I have reviewed the period ${period} (${request.timeZone}), and keep this anchor where the cluster's operators cannot change it:`,
    ),
    h('p', null, code(anchorText(verdict))),
    h('div', { class: 'blanks' }, blank('Findings')),
    h('div', { class: 'blanks' }, ['Name', 'Date', 'Signature'].map(blank)),
  );
}
