import { type ComponentChild, h } from 'preact';
import { formatSums } from '#core/resources/amounts/format-amounts';
import type { TimeZone } from '#core/time/time-zone';
import { capitalized, counted, durationText } from '../../history/stories/wording';
import type { ActRow, Changes, VersionRow } from '../changes';
import type { Listing } from '../listing';
import type { ReservationRow, Reservations } from '../reservations';
import { type Column, aside, code, leftOut, paragraph, plain, section, table } from './elements';
import { numberText, timeText } from './units';

const maxAuthors = 20;

const entryColumns: Column[] = [
  ['Position', 'number'],
  ['Time', 'time'],
  ['By', 'name'],
];

function lines(...texts: (string | false | undefined)[]): ComponentChild {
  return texts.map((text) => text && h('div', null, plain(text)));
}

function reservationCells(zone: TimeZone, row: ReservationRow): ComponentChild[] {
  const { firstSlot, slots, every, ending } = row;
  const counts = [
    [row.starts, 'start'],
    [row.apps, 'app'],
    [row.updates, 'change'],
    [row.skips, 'skipped occurrence'],
  ] as const;
  return [
    String(row.seq),
    lines(row.id, `by ${row.user}`, `in ${row.queue}`),
    lines(
      timeText(zone, row.startMs),
      `for ${durationText(row.endMs - row.startMs)}`,
      every !== undefined && `every ${durationText(every * 1000)}`,
    ),
    lines(
      firstSlot && `${counted(firstSlot.count, 'container')} of`,
      firstSlot && formatSums(firstSlot.resources),
      slots > 1 && `and ${counted(slots - 1, 'more slot')}`,
    ),
    lines(
      `${capitalized(row.state)}${ending?.by === undefined ? '' : ` by ${ending.by}`}`,
      ending?.message,
      counts.flatMap(([count, noun]) => (count > 0 ? counted(count, noun) : [])).join(', '),
    ),
  ];
}

export function reservationSection({ listing }: Reservations, zone: TimeZone): ComponentChild {
  if (listing.count === 0) return section('Reservations', paragraph('No reservation stood in this period.'));
  return section(
    'Reservations',
    aside(`${counted(listing.count, 'reservation')} stood at the period's start or came in it.`),
    table(
      [
        ['Position', 'number'],
        ['Reservation', 'name'],
        ['Booked from', 'time'],
        ['Size', 'name'],
        ["By the period's end", 'name'],
      ],
      listing.rows.map((row) => reservationCells(zone, row)),
    ),
    leftOut(listing, 'allot reservations --at, and allot audit log --type reservation.created'),
  );
}

function authorsText(counts: Map<string, number>): string {
  const ranked = [...counts].sort(([, a], [, b]) => b - a);
  const named = ranked.slice(0, maxAuthors).map(([by, count]) => `${plain(by)} (${numberText(count)})`);
  return (
    named.join(', ') +
    (ranked.length > maxAuthors ? ` and ${counted(ranked.length - maxAuthors, 'other')}` : '')
  );
}

function versionCell({ version, comment, keys }: VersionRow): ComponentChild {
  const change = (from: string | undefined, to: string | undefined): string =>
    from === undefined ? `added: ${to}` : to === undefined ? `removed; was ${from}` : `${from} → ${to}`;
  return [
    h('b', null, `Version ${version}`),
    comment && [' ', h('q', null, plain(comment))],
    h(
      'ul',
      null,
      keys.rows.map(({ key, from, to }) => h('li', null, code(key), ` ${plain(change(from, to), 400)}`)),
      keys.count > keys.rows.length &&
        h(
          'li',
          { class: 'aside' },
          `${counted(keys.count - keys.rows.length, 'more change')}: allot audit explain version ${version}`,
        ),
    ),
  ];
}

function actTable({ rows }: Listing<ActRow>, zone: TimeZone): ComponentChild {
  return table(
    [...entryColumns, ['What', 'wide']],
    rows.map(({ seq, atMs, by, what }) => [String(seq), timeText(zone, atMs), by ?? '–', what]),
  );
}

export function changeSections(changes: Changes, zone: TimeZone): ComponentChild {
  const { versions, credentials, log, versionAtStart } = changes;
  return [
    section(
      'Changes of configuration',
      versions.count === 0
        ? paragraph(`None. Version ${versionAtStart} was in force throughout.`)
        : [
            aside(
              `The period began under version ${versionAtStart}. Changes by author: ${authorsText(changes.versionsByAuthor)}.`,
            ),
            table(
              [...entryColumns, ['What changed', 'wide']],
              versions.rows.map((row) => [
                String(row.seq),
                timeText(zone, row.atMs),
                row.by,
                versionCell(row),
              ]),
            ),
            leftOut(versions, 'allot audit log --type config.applied'),
          ],
    ),
    section(
      'Changes of credentials',
      credentials.count === 0
        ? paragraph('None was issued or revoked.')
        : [
            aside(`Changes by author: ${authorsText(changes.credentialsByAuthor)}.`),
            actTable(credentials, zone),
            leftOut(credentials, 'allot audit log --type credential.issued --type credential.revoked'),
          ],
    ),
    log.count > 0 &&
      section(
        'Restores, clock settings, upgrades and erasures',
        actTable(log, zone),
        leftOut(
          log,
          'allot audit log --type log.restored --type clock.set --type rules.changed --type app.erased',
        ),
      ),
  ];
}
