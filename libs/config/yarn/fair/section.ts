import type { XmlElement } from '@rgrove/parse-xml';
import { quote } from '#contracts/wire';
import type { ConfigurationDraft } from '../../draft';
import type { Place } from '../../source';
import type { Findings } from '../../validate/findings';
import { childrenOf } from '../parse-xml';
import type { Form, Properties } from '../properties';
import type { SiteSettings } from '../site';
import { speller } from '../unread';

export const fairPrefix = 'yarn.scheduler.fair.';

/** What every part of the reader works with. */
export interface FairContext {
  properties: Properties;
  site: SiteSettings;
  places: ConfigurationDraft['places'];
  findings: Findings;
}

/** Elements that say the same, of one queue and of every queue. People put each in the other's place. */
const defaultOf = new Map([
  ['maxResources', 'queueMaxResourcesDefault'],
  ['maxRunningApps', 'queueMaxAppsDefault'],
  ['maxAMShare', 'queueMaxAMShareDefault'],
  ['schedulingPolicy', 'defaultQueueSchedulingPolicy'],
  ['minSharePreemptionTimeout', 'defaultMinSharePreemptionTimeout'],
  ['fairSharePreemptionTimeout', 'defaultFairSharePreemptionTimeout'],
  ['fairSharePreemptionThreshold', 'defaultFairSharePreemptionThreshold'],
]);
const ofFile = new Set([
  ...defaultOf.values(),
  'defaultQueueSchedulingMode',
  'userMaxAppsDefault',
  'user',
  'queuePlacementPolicy',
]);
const ofQueue = new Set([
  ...defaultOf.keys(),
  ...['weight', 'minResources', 'maxChildResources', 'maxContainerAllocation', 'schedulingMode'],
  ...['aclSubmitApps', 'aclAdministerApps', 'allowPreemptionFrom', 'reservation', 'queue', 'pool'],
]);
/** From the fair scheduler of Hadoop 1. */
const formerNames = new Map([
  ['maxRunningJobs', 'maxRunningApps'],
  ['userMaxJobsDefault', 'userMaxAppsDefault'],
  ['poolMaxJobsDefault', 'queueMaxAppsDefault'],
]);

/** The elements within one element of an allocation file. It notes what is asked for, to warn of the rest. */
export class Section {
  private readonly elements: XmlElement[];
  private readonly asked = new Set<string>();

  /** `owners` are several if a queue is declared more than once. `subject` starts each message. */
  constructor(
    readonly context: FairContext,
    private readonly placeAt: (offset: number) => Place,
    private readonly owners: XmlElement[],
    private readonly subject = '',
  ) {
    this.elements = owners.flatMap(childrenOf);
  }

  within(owners: XmlElement[], subject: string): Section {
    return new Section(this.context, this.placeAt, owners, subject);
  }

  /** The elements with any of these names, as written. They now count as read. */
  all(...names: string[]): XmlElement[] {
    for (const name of names) this.asked.add(name);
    return this.elements.filter(({ name }) => names.includes(name));
  }

  /** As in YARN, the last one counts. */
  last(...names: string[]): XmlElement | undefined {
    const [earlier, element] = [this.all(...names).at(-2), this.all(...names).at(-1)];
    if (earlier && earlier.text.trim() !== element!.text.trim()) {
      const { file, line } = this.placeOf(earlier)!;
      const where = file === this.placeOf(element)!.file ? `line ${line}` : `${file}:${line}`;
      this.warn(element, `<${element!.name}> replaces its value from ${where}.`);
    }
    return element;
  }

  /** Undefined if the element is absent, or is wrong, which is reported. */
  read<Value>(form: Form<Value>, ...names: string[]): Value | undefined {
    const element = this.last(...names);
    if (!element) return undefined;
    // YARN reads every element of a queue, though only the last counts.
    for (const earlier of this.subject ? this.all(...names).slice(0, -1) : []) {
      const written = earlier.text.trim();
      const takenByYarn = /^-\d+$/.test(written) || (written === 'NaN' && form.parse('0.5') !== undefined);
      const wrong = form.parse(written) === undefined && !takenByYarn;
      if (wrong || form.caution?.(written)?.startsWith('YARN would refuse'))
        this.warn(earlier, `<${earlier.name}> is ${quote(written)}; YARN would refuse that, so remove it.`);
    }
    const text = element.text.trim();
    const [value, subject] = [form.parse(text), `<${element.name}> is ${text ? quote(text) : 'empty'}`];
    const caution = form.caution?.(text);
    if (value === undefined) this.problem(element, `${subject}; it must be ${form.expected}.`);
    else if (caution) this.warn(element, `${subject}; ${caution}.`);
    return value;
  }

  /** Without an element, the place of the section itself. */
  placeOf(element = this.owners[0]): Place | undefined {
    return element && this.placeAt(element.start);
  }

  problem(element: XmlElement | undefined, message: string): void {
    this.context.findings.problem(this.placeOf(element), this.subject + message);
  }

  warn(element: XmlElement | undefined, message: string): void {
    this.context.findings.warn(this.placeOf(element), this.subject + message);
  }

  warnOfUnread(): void {
    const unread = this.elements.filter(({ name }) => !this.asked.has(name));
    if (unread.length === 0) return;
    const spell = speller(this.asked);
    for (const element of unread) {
      const { name } = element;
      const meant = formerNames.get(name) ?? spell(name);
      this.warn(element, `<${name}> has no effect${this.wayOutFor(name, meant)}`);
    }
  }

  private wayOutFor(name: string, meant: string | undefined): string {
    if (ofFile.has(name)) return ' here; move it directly under <allocations>.';
    const general = defaultOf.get(name) ?? '';
    if (this.asked.has(general)) return ` here; move it into a <queue>, or write <${general}>.`;
    if (ofQueue.has(name)) return ' here; move it into a <queue>.';
    if (/(^|:)include$/.test(name)) return ', as a service follows no include; use "allot config apply".';
    return meant ? `; did you mean <${meant}>?` : ' in this version.';
  }
}
