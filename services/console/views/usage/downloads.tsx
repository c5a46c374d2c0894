import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { call } from '../../data/api';
import { useRights } from '../../data/rights';
import { type Measured, timeZone } from './use-usage';

const stamp = (time: string): string => time.replace(/[-:]|\.\d+/g, '');

function save(kind: string, { from, to }: Measured, extension: 'csv' | 'html', text: string): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([text], { type: `text/${extension}` }));
  link.download = `allot-${kind}-${stamp(from)}-${stamp(to)}.${extension}`;
  link.click();
  URL.revokeObjectURL(link.href);
}

async function saveCsv(usage: Measured): Promise<void> {
  const { usageCsv } = await import('#audit/history/usage/usage-table');
  save(`usage-by-${usage.by}`, usage, 'csv', usageCsv(usage.by, usage.rows));
}

/** The page is saved and not shown, so it never runs under the console's origin. */
async function saveReport(usage: Measured): Promise<void> {
  const body = { ...usage.period, timeZone, id: `console-${Date.now()}` };
  let { report } = await call('audit.report', body);
  while (!report) ({ report } = await call('audit.report', body));
  save('report', usage, 'html', report.html);
  if (report.failure !== undefined)
    throw new Error(`The log failed verification, so the report has no figures. ${report.failure}`);
}

/** Files about the period that is shown. `stale`: the figures are still those of another choice. */
export function Downloads({ usage, stale }: { usage: Measured; stale: boolean }): ReactNode {
  const { admin, auditor } = useRights();
  const csv = useMutation({ mutationFn: saveCsv, networkMode: 'always' });
  const report = useMutation({ mutationFn: saveReport, networkMode: 'always' });
  const error = report.error ?? csv.error;
  return (
    <>
      <button disabled={stale} onClick={() => csv.mutate(usage)}>
        Save CSV
      </button>
      {(admin || auditor) && (
        <button
          disabled={stale}
          aria-disabled={report.isPending}
          title="Verifies the whole log, and saves a printable page about this period for the whole cluster"
          onClick={() => report.isPending || report.mutate(usage)}
        >
          {report.isPending ? 'Verifying the log…' : 'Save audit report'}
        </button>
      )}
      {error && (
        <p className="banner" role="alert">
          {error.message}
        </p>
      )}
    </>
  );
}
