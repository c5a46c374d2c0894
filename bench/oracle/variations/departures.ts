export interface Finding {
  /** Only Allot refuses, only YARN refuses, or both load and a value differs. */
  kind: 'refusal' | 'leniency' | 'value';
  text: string;
}

type Evidence = Finding & { warnings: string[]; file: string; findings: Finding[] };
type Test = (evidence: Evidence) => boolean;

const refusal =
  (pattern: RegExp): Test =>
  ({ kind, text }) =>
    kind === 'refusal' && pattern.test(text);

/** The value that differs is of the queue that the warning names or, if `related`, of one that shares its parent's. */
const warnedOf =
  (value: RegExp, warning: RegExp, related = false): Test =>
  ({ kind, text, warnings }) =>
    kind === 'value' &&
    value.test(text) &&
    warnings.some((line) => {
      const path = warning.test(line) ? /queue (root.*?): yarn\./.exec(line)?.[1] : undefined;
      return path !== undefined && text.startsWith(related ? path.slice(0, path.lastIndexOf('.')) : path);
    });

/** YARN runs a reservable queue as a parent, and never looks at what it has for a leaf. */
const ofReservable: Test = ({ kind, text, file }) => {
  const [, name] = /queue root.*?: (yarn\.\S+)\.[\w-]+ is "/.exec(text) ?? [];
  return kind !== 'leniency' && file.includes(`<name>${name}.reservable</name><value>true<`);
};

const badName = /"[^"]*(\.|\\t)[^"]*" cannot name a queue|"<<" is YAML's merge key/;

/** As docs/reference/yarn-configuration.md lists them, each with the test that shows it to be the cause. */
const departures: Record<string, Test> = {
  'a number that is negative, NaN or beyond its limit': refusal(
    / is "(-[\d.]*[1-9][^"]*|NaN|Infinity|2147483648)w?"; it must be a/,
  ),
  'a queue name with a dot or a control character, or <<': ({ kind, text, findings }) =>
    kind === 'refusal' &&
    // A mapping to such a queue then finds none.
    (badName.test(text) ||
      (/mapping.* is no queue/.test(text) && findings.some((other) => badName.test(other.text)))),
  'an amount with an unknown unit': refusal(/capacity is "\[[^"]*=\d+[a-zA-Z]{3,}[,\]]/),
  'a list of amounts without commas': refusal(/capacity is "\[[^,]*=\w+ \s*\w+=.*\]"; it must be/),
  'a queue that is listed twice': refusal(/ lists ".+" twice; keep one/),
  "root's capacity is not 100": refusal(/queue root: (always has the whole cluster|\S+\.root\.capacity is )/),
  "a leaf's property of a reservable queue": ofReservable,
  'a wrong limit on a user, which YARN reads at their first app': ({ kind, text }) =>
    kind !== 'leniency' && /capacity\.user\.\S*max-parallel-apps is "/.test(text),
  'a wrong maximum-allocation-mb beside maximum-allocation': ({ kind, text, file }) =>
    kind === 'refusal' &&
    file.includes(`<name>${/yarn\S+maximum-allocation(?=-mb is ")/.exec(text)?.[0]}</name>`),
  'a queue that YARN leaves out for its policy is kept, with a warning': ({ text, warnings }) =>
    warnings.some((warning) => {
      const path = /queue (root.*?): .*YARN would leave this queue out/.exec(warning)?.[1];
      return path !== undefined && `${text}.`.startsWith(`only Allot has ${path}.`);
    }),
  'a spelling that YARN refuses is read, with a warning': ({ kind, warnings }) =>
    kind === 'leniency' && warnings.some((warning) => warning.includes('YARN would refuse')),
  'a share that YARN misreads is read as written, with a warning': warnedOf(
    /: (capacity|maxCapacity|maxApps) is /,
    /capacity is .*misread/,
    true,
  ),
  'a maximum allocation that YARN misreads is read as written, with a warning': warnedOf(
    /: maxAllocation is /,
    /maximum-allocation.* misread/,
  ),
  'a maximum above 100 is 100, with a warning': warnedOf(/: maxCapacity is /, /that counts as 100/),
  'an empty name in a list makes no queue, with a warning': ({ text, warnings }) =>
    /^only YARN has root.*\.$/.test(text) &&
    warnings.some((warning) => warning.includes('queue without a name')),
  'nobody administers root by default, with a warning': ({ text, warnings }) =>
    text === 'root: administer is * in YARN,  in Allot' &&
    warnings.some((warning) => /queue root: .*(YARN lets everyone|defaults to \*)/.test(warning)),
  'an app that names no queue may create root.default, with a warning': ({ text, warnings }) =>
    text.endsWith('placement is refused in YARN, a new root.default in Allot') &&
    warnings.some((warning) => warning.includes('creates root.default')),
};

export function departureOf(evidence: Evidence): string | undefined {
  return Object.keys(departures).find((name) => departures[name]!(evidence));
}
