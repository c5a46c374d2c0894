import { InvalidArgumentError } from 'commander';

type Attributes = Record<string, string[]>;

/** Reads `--attribute KEY=VALUE`. A key that is given again allows one more value. */
export function allowedAttribute(text: string, earlier: Attributes = {}): Attributes {
  const [, key, value] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (key === undefined) throw new InvalidArgumentError('It must be KEY=VALUE.');
  return { ...earlier, [key]: [...(Object.hasOwn(earlier, key) ? earlier[key]! : []), value!] };
}
