import { type ReactNode, useState } from 'react';
import type { WhatifProgress } from '#contracts';
import { number } from '../../parts/format';
import { Section } from '../../parts/page';
import { Report } from './whatif-report';
import type { WhatifRun } from './whatif-run';

function progressText(progress: WhatifProgress | undefined): string {
  if (!progress) return 'Starting…';
  if (progress.stage === 'waiting') return "Waiting for another user's what-if to end";
  if (progress.stage === 'reading') return `Reading the log: position ${number(progress.position)}`;
  return `Replaying the ${progress.stage} run: ${progress.percent}% of the arrivals`;
}

const bounds = [
  ['from', 'From', "The log's start"],
  ['to', 'To', 'Now'],
] as const;

export function Whatif({
  text,
  whatif: { run, start, cancel },
}: {
  text: string;
  whatif: WhatifRun;
}): ReactNode {
  const [period, setPeriod] = useState(run?.period ?? { from: '7d ago', to: '' });
  const isStale = run !== undefined && run.text !== text;
  return (
    <Section title="What-if">
      <p className="muted">
        Replays the cluster's own history under this text, and changes nothing. Times are as on the command
        line, such as "yesterday" or 2030-01-31 09:00.
      </p>
      <form
        className="buttons"
        onSubmit={(event) => {
          event.preventDefault();
          start(text, { from: period.from.trim(), to: period.to.trim() });
        }}
      >
        {bounds.map(([name, label, placeholder]) => (
          <label key={name}>
            {label}
            <input
              size={18}
              placeholder={placeholder}
              value={period[name]}
              onChange={({ target }) => setPeriod({ ...period, [name]: target.value })}
            />
          </label>
        ))}
        <button>Run the what-if</button>
        {run?.id && (
          <button type="button" onClick={cancel}>
            Cancel
          </button>
        )}
      </form>
      <p role="status" className="muted">
        {run?.id ? progressText(run.progress) : run?.cancelled && 'The what-if was cancelled.'}
      </p>
      {run?.error && !isStale && (
        <p className="banner" role="alert">
          {run.error.message}
        </p>
      )}
      {isStale && (run.id ?? run.report) && (
        <p className="banner" role="status">
          The text has changed since this what-if began. Run it again to see the present text's figures.
        </p>
      )}
      {run?.report && <Report report={run.report} />}
    </Section>
  );
}
