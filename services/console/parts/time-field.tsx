import { type ReactNode, useState } from 'react';

interface Props {
  label: string;
  /** What the field shows while nobody types in it. */
  shownMs: number | undefined;
  /** Gets the start and the end of what was typed, which for "yesterday" is a whole day. */
  onTime: (startMs: number, endMs: number) => void;
}

/** In the browser's zone, and in a form that the field reads back. */
function localTime(ms: number): string {
  const local = new Date(ms - new Date(ms).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace('T', ' ');
}

/** Takes a time as the command line does, on Enter. A refusal shows at the field. */
export function TimeField({ label, shownMs, onTime }: Props): ReactNode {
  const [typed, setTyped] = useState<string>();
  async function take(field: HTMLInputElement): Promise<void> {
    try {
      // The reader is large, and most visits never need it.
      const { readTime } = await import('#config/time/read-time');
      const { startMs, endMs } = readTime(label, field.value, { nowMs: Date.now(), direction: 'past' });
      onTime(startMs, endMs);
      setTyped(undefined);
    } catch (error) {
      field.setCustomValidity((error as Error).message);
      field.reportValidity();
    }
  }
  return (
    <input
      aria-label={label}
      title={'Such as 2030-01-31 09:00, "2h ago" or "yesterday 14:00". Press Enter.'}
      size={19}
      placeholder={label}
      value={typed ?? (shownMs === undefined ? '' : localTime(shownMs))}
      onFocus={({ target }) => setTyped(target.value)}
      onBlur={({ target }) => {
        target.setCustomValidity('');
        setTyped(undefined);
      }}
      onChange={({ target }) => {
        target.setCustomValidity('');
        setTyped(target.value);
      }}
      onKeyDown={({ key, currentTarget }) => key === 'Enter' && void take(currentTarget)}
    />
  );
}
