import type { XmlElement } from '@rgrove/parse-xml';
import { limits, quote } from '#contracts/wire';
import type { Place } from '../../source';
import { isQueueName, declaredNameRule } from '../../validate/queue-names';
import { flag, trueOrElse } from '../forms';
import { type FairContext, type Section, fairPrefix } from './section';

/** What one `<rule>` does. */
export interface PlacementRule {
  /** What it tries in turn, as paths below root. None: it refuses the app. */
  targets: string[];
  create: boolean;
  createParent: boolean;
  /** Whether no app gets past it. */
  terminal: boolean;
  place: Place | undefined;
}

const targetsByName = new Map([
  ['specified', ['%specified']],
  ['user', ['%user']],
  ['nestedUserQueue', ['%user']],
  ['primaryGroup', ['%primary_group']],
  // In spite of its name, YARN's rule tries the primary group first.
  ['secondaryGroupExistingQueue', ['%primary_group', '%secondary_group']],
  ['default', ['default']],
  ['reject', []],
]);

function ruleNamed(name: string, mayCreate: boolean, place?: Place): PlacementRule {
  const create = mayCreate && name !== 'secondaryGroupExistingQueue';
  const terminal = name === 'reject' || (create && name !== 'specified');
  return { targets: targetsByName.get(name)!, create, createParent: true, terminal, place };
}

function readDefaultQueue(policy: Section, element: XmlElement): string {
  const written = element.attributes.queue?.trim() || 'default';
  const path = written.replace(/^root\./, '');
  if (path.split('.').every(isQueueName)) return path;
  policy.problem(element, `${quote(written)} cannot name a queue; ${declaredNameRule}.`);
  return 'default';
}

/** The rule by itself, without one that is nested in it. */
function readPlainRule(policy: Section, element: XmlElement): PlacementRule | undefined {
  const { name = '', create: written, queue } = element.attributes;
  if (!targetsByName.has(name)) {
    policy.problem(
      element,
      `a rule's name is ${quote(name)}; it must be one of ${[...targetsByName.keys()].join(', ')}.`,
    );
    return undefined;
  }
  if (written && flag.parse(written) === undefined)
    policy.warn(
      element,
      `create is ${quote(written)}; as in YARN, that counts as false, so write true or false.`,
    );
  const rule = ruleNamed(name, trueOrElse.parse(written || 'true')!, policy.placeOf(element));
  if (name === 'default') return { ...rule, targets: [readDefaultQueue(policy, element)] };
  if (queue !== undefined)
    policy.warn(element, `queue has no effect on the rule ${name}; only default takes one.`);
  return rule;
}

function nestingProblem(outer: string, inner: string | undefined): string | undefined {
  if (inner === undefined)
    return outer === 'nestedUserQueue'
      ? 'nestedUserQueue needs a <rule> in it, which chooses the parent'
      : undefined;
  if (['specified', 'default', 'reject'].includes(outer))
    return `the rule ${outer} cannot hold another; remove that`;
  const same = inner === (outer === 'nestedUserQueue' ? 'user' : outer);
  return same || inner === 'reject' || inner === 'nestedUserQueue'
    ? `the rule ${inner} cannot choose the parent for ${outer}; use another, such as default with a queue`
    : undefined;
}

function readRule(policy: Section, element: XmlElement): PlacementRule | undefined {
  const within = policy.within([element], 'queuePlacementPolicy: ');
  const nested = within.all('rule').at(-1);
  for (const earlier of within.all('rule').slice(0, -1))
    policy.warn(earlier, 'this rule has no effect, as only the last within another counts.');
  within.warnOfUnread();
  const [rule, parent] = [readPlainRule(policy, element), nested && readPlainRule(policy, nested)];
  if (!rule || (nested && !parent)) return undefined;
  const problem = nestingProblem(element.attributes.name!, nested?.attributes.name);
  if (problem) {
    policy.problem(element, `${problem}.`);
    return undefined;
  }
  if (!parent) return rule;
  return {
    ...rule,
    targets: parent.targets.flatMap((above) => rule.targets.map((target) => `${above}.${target}`)),
    createParent: parent.create,
    terminal: rule.terminal && parent.terminal,
  };
}

function readPolicy(policy: Section, lenient: boolean): PlacementRule[] {
  const elements = policy.all('rule');
  policy.warnOfUnread();
  if (elements.length === 0 || elements.length > limits.mappingRules) {
    policy.problem(
      undefined,
      `has ${elements.length} rules; give it 1 to ${limits.mappingRules}, or remove it.`,
    );
    return [];
  }
  const rules = elements.map((element) => readRule(policy, element));
  if (!rules.every((rule) => rule !== undefined)) return [];
  const end = rules.findIndex(({ terminal }) => terminal) + 1;
  if (end === 0)
    policy.problem(
      elements.at(-1),
      'an app could get past the last rule; end with <rule name="default"/> or <rule name="reject"/>.',
    );
  else if (end < rules.length)
    policy[lenient ? 'warn' : 'problem'](
      elements[end],
      `the rules after rule ${end} can never be reached; remove them, or let that one pass with create="false".`,
    );
  return rules.slice(0, end);
}

const switches = ['allow-undeclared-pools', 'user-as-default-queue'].map((key) => fairPrefix + key);

/** The file's rules or, without any, those that two properties of the site stand for. */
export function readRules(file: Section, { properties, findings }: FairContext): PlacementRule[] {
  const [create = true, byUser = true] = switches.map((name) => properties.read(name, flag));
  const lenient = properties.read(`${fairPrefix}no-terminal-rule.check`, flag) ?? false;
  const element = file.all('queuePlacementPolicy').at(-1);
  if (!element) {
    return [
      ruleNamed('specified', create),
      ...(byUser ? [ruleNamed('user', create)] : []),
      ...(byUser && create ? [] : [ruleNamed('default', true)]),
    ];
  }
  for (const earlier of file.all('queuePlacementPolicy').slice(0, -1))
    file.warn(earlier, '<queuePlacementPolicy> has no effect, as only the last one counts.');
  for (const name of switches.filter((each) => properties.has(each)))
    findings.warn(properties.placeOf(name), `${name} has no effect beside a <queuePlacementPolicy>.`);
  return readPolicy(file.within([element], 'queuePlacementPolicy: '), lenient);
}
