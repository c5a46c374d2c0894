import type { Finding } from '#audit/verify/stored/stored-check';

function outcomeOf(finding: Finding, failed: string): string {
  switch (finding.status) {
    case 'checked':
      return `${finding.rows} checked${finding.note ? `; ${finding.note}` : ''}`;
    case 'skipped':
      return `not checked: ${finding.reason}`;
    case 'unreadable':
      return `not checked: this role may not read ${finding.tables.join(' and ')}. To allow it: ${finding.grant}`;
    case 'failed':
      return `${finding.badRows} ${failed}; the first: ${finding.row} ${finding.problem}`;
  }
}

export function reportLine(name: string, text: string): string {
  return `${name.padEnd(20)} ${text}`;
}

/** `failed` is the word for bad rows. */
export function findingLine(finding: Finding, failed: string): string {
  return reportLine(finding.table, outcomeOf(finding, failed));
}
