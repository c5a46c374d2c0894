import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { adjust, useAddress } from '../data/address';

const typingPauseMs = 300;
const maxFilterLength = 1000;

interface ChoiceProps {
  label: string;
  /** The parameter of the address that it sets. */
  param: string;
  value: string;
  options: (readonly [value: string, label: string])[];
}

export function Choice({ label, param, value, options }: ChoiceProps): ReactNode {
  return (
    <select
      aria-label={label}
      title={label}
      value={value}
      onChange={({ target }) => adjust({ [param]: target.value })}
    >
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** Sets a parameter of the address when the typing pauses. */
export function Filter({ label, param }: { label: string; param: string }): ReactNode {
  const value = useAddress().params[param] ?? '';
  const [draft, setDraft] = useState<string>();
  // The address has no space at its end, and the field must keep one that is followed by another word.
  const [sent, setSent] = useState('');
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => {
      adjust({ [param]: draft.trim() });
      setSent(draft);
      setDraft(undefined);
    }, typingPauseMs);
    return (): void => clearTimeout(timer);
  }, [draft, param]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      spellCheck={false}
      maxLength={maxFilterLength}
      value={draft ?? (sent.trim() === value ? sent : value)}
      onChange={({ target }) => setDraft(target.value)}
    />
  );
}

/** A view's search box. Its text is the parameter `find`, for `useFound` or for the server. */
export function Search({ label = 'Search' }: { label?: string }): ReactNode {
  return (
    <search>
      <Filter label={label} param="find" />
    </search>
  );
}

/** The rows whose text has every word of the search box, in any case. `textOf` must depend on the row alone. */
export function useFound<Row>(rows: Row[] | undefined, textOf: (row: Row) => string): Row[] {
  const { find } = useAddress().params;
  return useMemo(() => {
    if (!rows || !find) return rows ?? [];
    const words = find.toLowerCase().split(/\s+/);
    return rows.filter((row) => {
      const text = textOf(row).toLowerCase();
      return words.every((word) => text.includes(word));
    });
  }, [rows, find]);
}
