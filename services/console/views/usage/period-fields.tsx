import type { ReactNode } from 'react';
import { adjust } from '../../data/address';
import { type WrittenPeriod, presets } from './period';

const hint = 'Such as 2030-01, 2030-01-31 09:00, "2h ago", "last month" or a position in the log';
const fields = [
  ['from', 'From', "the log's start"],
  ['to', 'To', 'now'],
] as const;

function show(form: FormData): void {
  const [from, to] = fields.map(([name]) => (form.get(name) as string).trim());
  adjust({ from, to, period: from || to ? undefined : 'all' });
}

/** A preset fills the two fields, so that it also shows what can be typed. */
export function PeriodFields({ period }: { period: WrittenPeriod & { name: string } }): ReactNode {
  return (
    <form
      className="period"
      aria-label="Period"
      onSubmit={(event) => {
        event.preventDefault();
        show(new FormData(event.currentTarget));
      }}
    >
      <select
        aria-label="Preset"
        value={period.name}
        onChange={({ target }) => adjust({ period: target.value, from: undefined, to: undefined })}
      >
        {period.name === '' && <option value="">Typed times</option>}
        {presets.map(({ name, label }) => (
          <option key={name} value={name}>
            {label}
          </option>
        ))}
      </select>
      {fields.map(([name, label, absent]) => (
        <label key={name}>
          {label}
          <input
            key={`${period.name} ${period[name]}`}
            name={name}
            defaultValue={period[name]}
            placeholder={absent}
            title={hint}
            spellCheck={false}
          />
        </label>
      ))}
      <button>Show</button>
    </form>
  );
}
