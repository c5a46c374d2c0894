import { quote } from '#contracts/wire';
import type { Place } from '../source';
import type { Findings } from '../validate/findings';
import { type Environment, Variables } from './variables';

export const capacityPrefix = 'yarn.scheduler.capacity.';

export interface Property {
  name: string;
  /** Untrimmed, because in an ACL the spaces carry meaning. */
  value: string;
  final: boolean;
  place: Place;
}

/** How one kind of value is written. */
export interface Form<Value> {
  /** Completes "it must be …". */
  expected: string;
  /** Gives undefined for text that is not of this form. */
  parse: (text: string) => Value | undefined;
  /** Whether YARN passes over text of another form, and keeps its default. */
  optional?: true;
  /** What to warn of in text that is not refused, given untrimmed. Completes 'NAME is "TEXT"; …'. */
  caution?: (written: string) => string | undefined;
}

/** The properties of all Hadoop files together. It notes what is asked for, so that the rest can be warned of. */
export class Properties {
  private readonly byName = new Map<string, Property>();
  private readonly finals = new Set<string>();
  private readonly asked = new Set<string>();
  private readonly referredTo = new Set<string>();
  private readonly variables: Variables;
  private readonly expansions = new Map<string, string>();
  private readonly unresolved = new Set<string>();
  private sortedNames: string[] | undefined;

  constructor(
    private readonly findings: Findings,
    environment?: Environment,
  ) {
    this.variables = new Variables((name) => {
      this.referredTo.add(name);
      return this.byName.get(name)?.value;
    }, environment);
  }

  /** As in Hadoop: the last value wins unless an earlier one is final, and an empty one sets nothing. */
  add(property: Property): void {
    const { name, value, place } = property;
    if (this.finals.has(name)) {
      this.findings.warn(place, `${name} has no effect here, because an earlier value is final.`);
      return;
    }
    if (property.final) this.finals.add(name);
    if (value === '') return;
    const earlier = this.byName.get(name);
    if (earlier && earlier.value.trim() !== value.trim()) {
      this.findings.warn(
        place,
        `${name} replaces its value from ${earlier.place.file}:${earlier.place.line}.`,
      );
    }
    this.byName.set(name, property);
    this.sortedNames = undefined;
  }

  /** The property as it stands in its file. It now counts as read. */
  written(name: string): Property | undefined {
    this.asked.add(name);
    return this.byName.get(name);
  }

  /** The property with its variables replaced. Undefined if that fails, which is reported. */
  untrimmed(name: string): Property | undefined {
    const property = this.written(name);
    if (!property || this.unresolved.has(name)) return undefined;
    const expanded = this.variables.expand(property.value);
    if ('text' in expanded) {
      this.expansions.set(name, expanded.text);
      return { ...property, value: expanded.text };
    }
    this.unresolved.add(name);
    this.findings.problem(property.place, `${name} is ${quote(property.value)}; ${expanded.problem}.`);
    return undefined;
  }

  /** The property with its value trimmed, unless that leaves nothing. */
  trimmed(name: string): Property | undefined {
    const property = this.untrimmed(name);
    const value = property?.value.trim();
    return property && value ? { ...property, value } : undefined;
  }

  /** Undefined if the property is unset, or is wrong, which is reported. */
  read<Value>(name: string, form: Form<Value>, subject = ''): Value | undefined {
    const property = this.untrimmed(name);
    if (!property) return undefined;
    const text = property.value.trim();
    const value = text ? form.parse(text) : undefined;
    if (value !== undefined || !text || form.optional) {
      const caution = form.caution?.(property.value);
      if (caution)
        this.findings.warn(property.place, `${subject}${name} is ${quote(property.value)}; ${caution}.`);
      return value;
    }
    const message = `${subject}${name} is ${quote(text)}; it must be ${form.expected}.`;
    this.findings.problem(property.place, message);
    return undefined;
  }

  /** Whether it is set to more than spaces. */
  has(name: string): boolean {
    return Boolean(this.byName.get(name)?.value.trim());
  }

  /** What follows the prefix, in each name that starts with it. */
  keysUnder(prefix: string): string[] {
    const names = (this.sortedNames ??= [...this.byName.keys()].sort());
    let [low, high] = [0, names.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (names[middle]! < prefix) low = middle + 1;
      else high = middle;
    }
    const keys: string[] = [];
    while (names[low]?.startsWith(prefix)) keys.push(names[low++]!.slice(prefix.length));
    return keys;
  }

  placeOf(name: string): Place | undefined {
    return this.byName.get(name)?.place;
  }

  askedNames(): string[] {
    return [...this.asked];
  }

  unread(): Property[] {
    return [...this.byName.values()].filter(
      ({ name }) => !this.asked.has(name) && !this.referredTo.has(name),
    );
  }

  /** Whether the variables of every value that was read could be replaced. */
  isResolved(): boolean {
    return this.unresolved.size === 0;
  }

  /**
   * What a second reading needs of an added property to give the same settings and warnings. A value that
   * was read comes with its variables replaced. Any other may be a password, and is withheld.
   */
  essenceOf(property: Property): Property | undefined {
    const { name, value } = property;
    if (this.referredTo.has(name) && !this.asked.has(name)) return undefined;
    if (this.asked.has(name) && value === this.byName.get(name)?.value)
      return { ...property, value: this.expansions.get(name) ?? value };
    return value.trim() ? { ...property, value: '(withheld)' } : property;
  }
}
