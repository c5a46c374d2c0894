import type { ReactNode } from 'react';
import type { Finding } from '#contracts/wire';

/** The editor's marks again, for those who cannot hover over one. */
export function Findings({
  findings,
  goTo,
}: {
  findings: Finding[];
  goTo: (line: number) => void;
}): ReactNode {
  return (
    <ul className="findings" aria-label="Errors and warnings" aria-live="polite">
      {findings.map(({ severity, line, message }, place) => (
        <li key={place} data-severity={severity}>
          <strong>{severity === 'error' ? 'Error' : 'Warning'}</strong>
          {line !== undefined && (
            <>
              {' at '}
              <button className="plain" onClick={() => goTo(line)}>
                line {line}
              </button>
            </>
          )}
          : {message}
        </li>
      ))}
    </ul>
  );
}
