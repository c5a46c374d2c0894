import { type Report, coverageOf, figuresOf, notesOf } from '#audit/whatif/wording';
import { table } from '../terminal/table';

export function comparisonLines(report: Report): string[] {
  const { columns, queues } = figuresOf(report);
  const heads = report.runs.old ? columns.map((column) => column.toUpperCase()) : ['RESULT'];
  return [
    ...table(
      ['QUEUE', '', ...heads, ...(columns.includes('real') ? ['OLD - REAL'] : [])],
      queues.flatMap(({ queue, rows }) => rows.map((row, place) => [place === 0 ? queue : '', ...row])),
    ),
    '',
    ...(report.from ? [`From ${report.from} to ${report.to}.`] : []),
    coverageOf(report),
    ...notesOf(report).flatMap(({ heading, items }) => ['', heading, ...items.map((item) => `  ${item}`)]),
  ];
}
