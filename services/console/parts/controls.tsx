import { type ReactNode, useEffect, useState } from 'react';
import { adjust, useAddress } from '../data/address';

const typingPauseMs = 300;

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
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => {
      adjust({ [param]: draft.trim() });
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
      value={draft ?? value}
      onChange={({ target }) => setDraft(target.value)}
    />
  );
}
