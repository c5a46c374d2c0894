import { type ReactNode, useId } from 'react';

export interface Field {
  /** Its key in the values. A refusal that starts with this name is shown with the label instead. */
  name: string;
  label: string;
  hint?: string;
  initial?: string;
  required?: boolean;
  checkbox?: boolean;
  /** The only values that it takes. The first is the initial one. */
  options?: (readonly [value: string, label: string])[];
  /** Offered, while any text is taken. */
  suggestions?: string[];
}

/** Trimmed. An empty field and an unchecked box are absent. */
export type Values = Partial<Record<string, string>>;

export function initialTexts(fields: Field[]): Record<string, string> {
  return Object.fromEntries(
    fields.map(({ name, initial, options }) => [name, initial ?? options?.[0]?.[0] ?? '']),
  );
}

export function valuesOf(texts: Record<string, string>): Values {
  return Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, text.trim() || undefined]));
}

export function wholeNumberIn(values: Values, name: string): number | undefined {
  const text = values[name];
  if (text !== undefined && !/^[+-]?\d{1,15}$/.test(text))
    throw new Error(`${name}: must be a whole number.`);
  return text === undefined ? undefined : Number(text);
}

/** `--time-zone: must be…` and `timeZone: must be…` both become `Time zone: must be…`. */
export function withLabel(message: string, fields: Field[]): string {
  return message.replace(/^(?:--)?([\w-]+): /, (whole, written: string) => {
    const field = fields.find(({ name }) => name.toLowerCase() === written.replaceAll('-', '').toLowerCase());
    return field ? `${field.label}: ` : whole;
  });
}

export function FieldInput(props: { field: Field; text: string; set: (text: string) => void }): ReactNode {
  const { field, text, set } = props;
  const { label, hint, required, checkbox, options, suggestions } = field;
  const id = useId();
  const shared = { id, required, 'aria-describedby': hint && `${id}hint` };
  return (
    <div className={checkbox ? 'field checkbox' : 'field'}>
      <label htmlFor={id}>{label}</label>
      {options ? (
        <select {...shared} value={text} onChange={({ target }) => set(target.value)}>
          {options.map(([value, shown]) => (
            <option key={value} value={value}>
              {shown}
            </option>
          ))}
        </select>
      ) : checkbox ? (
        <input
          {...shared}
          type="checkbox"
          checked={text !== ''}
          onChange={({ target }) => set(target.checked ? 'yes' : '')}
        />
      ) : (
        <input
          {...shared}
          list={suggestions && `${id}list`}
          autoComplete="off"
          autoCapitalize="none"
          spellCheck={false}
          value={text}
          onChange={({ target }) => set(target.value)}
        />
      )}
      {suggestions && (
        <datalist id={`${id}list`}>
          {suggestions.map((value) => (
            <option key={value} value={value} />
          ))}
        </datalist>
      )}
      {hint && (
        <small id={`${id}hint`} className="muted">
          {hint}
        </small>
      )}
    </div>
  );
}
