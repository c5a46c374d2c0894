import { cellsOf, usageCsv } from '#audit/history/usage/usage-table';
import type { Request } from '#contracts';
import { whole } from '../connection/with-client';
import { type SourceOptions, withSource } from '../connection/with-source';
import { type WireMoment, periodOf } from '../input/moment';
import { note, show, warn } from '../terminal/output';
import { table } from '../terminal/table';

export interface UsageOptions
  extends SourceOptions, Pick<Request<'audit.usage'>, 'queue' | 'user' | 'workflow'> {
  by: 'queue' | 'user' | 'workflow';
  from?: string;
  to?: string;
  csv?: boolean;
}

/** A long period is folded event by event, and a repeat would start that again. */
const callOptions = { patienceMs: 600_000, deadlineMs: 600_000 };

/** A table has those columns beside the GPU-hours. In CSV they are last, so that the others keep their places. */
function inTableOrder<Cell>(heads: string[], line: Cell[]): Cell[] {
  const [place, first] = [heads.indexOf('gpu_hours') + 1, heads.lastIndexOf('gpu_used_hours')];
  if (place === 0 || first < 0) return line;
  return [...line.slice(0, place), ...line.slice(first), ...line.slice(place, first)];
}

const positionOf = (moment: WireMoment | undefined): number | undefined =>
  typeof moment === 'number' ? moment : undefined;

const boundText = (time: string, position: number | undefined): string =>
  position === undefined ? time : `${time} (position ${position})`;

export async function showUsage(options: UsageOptions): Promise<void> {
  const { by, queue, user, workflow } = options;
  const { from, to } = await periodOf(options, 'end');
  await withSource(options, async (client) => {
    const body = { by, queue, user, workflow, from, to, limit: 10_000 };
    const reply = await whole(client.pages('audit.usage', body, callOptions), 'rows');
    const [fromPosition, toPosition] = [positionOf(from), positionOf(to)];
    const period = `from ${boundText(reply.from, fromPosition)} to ${boundText(reply.to, toPosition)}`;
    const heading = `${reply.rows.length > 0 ? 'Usage' : 'No usage'}${reply.user ? ` of ${reply.user}` : ''} ${period}`;
    if (options.csv) {
      warn(reply.warnings);
      note(heading);
      return void process.stdout.write(usageCsv(by, reply.rows));
    }
    const [heads, cells] = cellsOf(by, reply.rows, 2);
    const named = cells.map(([name, ...hourCells]) => inTableOrder(heads, [name || '(none)', ...hourCells]));
    show({ ...reply, fromPosition, toPosition }, options, () => [
      heading,
      ...table(
        inTableOrder(heads, heads).map((head) =>
          head.replace('_hours', '-h').replace('percent', '%').replaceAll('_', ' ').toUpperCase(),
        ),
        named,
      ),
    ]);
  });
}
