import type { Command } from 'commander';
import { replying } from '../input/arguments';
import type { ReportOptions } from './report';

export function addReportCommand(audit: Command, anchor: (text: string) => ReportOptions['anchor']): void {
  replying(
    audit,
    'report <page.html>',
    'verify the log, and write one printable HTML page about a period',
    'allot audit report --from 2026-01-01 --to 2026-01-31 january.html',
    'allot audit report --from 2026-01 --to 2026-01 --file log.jsonl.gz january.html',
  )
    .option('--from <moment>', "from this position or time (default: the log's start)")
    .option('--to <moment>', "until this position or time (default: now, or an export's end)")
    .option('--file <file>', 'read an export, with no database')
    .option('--anchor <seq:hash>', 'require this hash at this position', anchor)
    .option('--force', 'replace the page if it exists')
    .action(async (page: string, options: ReportOptions) =>
      (await import('./report.js')).writeReport(page, options),
    );
}
