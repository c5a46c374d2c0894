import type { Amounts, Configuration } from '#contracts';
import { quote } from '#contracts/wire';
import { type QueueSettings, mayUsePartition, settingsIfCreated } from '#core/queues/tree';
import { amountOf, devicesIn } from '#core/resources/amounts/keys';
import type { Place } from '../source';
import type { Findings } from './findings';

/** Each message is about one key of one queue. */
interface Report {
  problem(key: string, message: string): void;
  warn(key: string, message: string): void;
}

type Check = (queue: QueueSettings, report: Report, config: Configuration) => void;

function amountsIn(written: object): Amounts {
  const entries = 'resources' in written ? Object.entries(written.resources as object) : [];
  return Object.fromEntries(entries.filter(([, amount]) => typeof amount === 'number'));
}

function excesses(amounts: Amounts, bounds: Amounts): [kind: string, amount: number, bound: number][] {
  return Object.entries(amounts).flatMap(([kind, amount]) => {
    const bound = amountOf(bounds, kind) ?? Infinity;
    return amount > bound ? [[kind, amount, bound] as [string, number, number]] : [];
  });
}

const guaranteeWithinMax: Check = ({ written }, report) => {
  for (const [key, amounts] of Object.entries({
    min: written.min ?? {},
    capacity: amountsIn(written.capacity),
  })) {
    for (const [kind, amount, limit] of excesses(amounts, amountsIn(written.max))) {
      const outcome = key === 'min' ? 'min lifts the max' : 'it gets only the max';
      report.warn(
        key,
        `its ${key} of ${kind}, ${amount}, is above its max, ${limit}, so ${outcome}; lower the one or raise the other.`,
      );
    }
  }
};

const allocationWithinCluster: Check = ({ written: { maxAllocation = {} } }, report, { allocation }) => {
  for (const [kind, amount, limit] of excesses(maxAllocation, allocation.maximum)) {
    report.problem(
      'maxAllocation',
      `its maxAllocation of ${kind}, ${amount}, is above the cluster's maximum allocation, ${limit}; lower the one or raise the other.`,
    );
  }
  for (const [kind, least, amount] of excesses(allocation.minimum, maxAllocation)) {
    report.warn(
      'maxAllocation',
      `its maxAllocation of ${kind}, ${amount}, is below the minimum allocation, ${least}, to which every ask is raised; raise it.`,
    );
  }
};

/** An inherited default is lowered to the maximum with no warning. */
const lifetimeWithinMax: Check = ({ written: { defaultLifetime = 0 }, maxLifetime }, report) => {
  if (maxLifetime === 0 || defaultLifetime <= maxLifetime) return;
  report.problem(
    'defaultLifetime',
    `its defaultLifetime, ${defaultLifetime} s, is above its maxLifetime, ${maxLifetime} s; lower the one or raise the other.`,
  );
};

const runtimeWithinMax: Check = ({ written: { defaultRuntime = 0 }, maxRuntime }, report) => {
  if (maxRuntime === 0 || defaultRuntime <= maxRuntime) return;
  report.problem(
    'defaultRuntime',
    `its defaultRuntime, ${defaultRuntime} s, is above its maxRuntime, ${maxRuntime} s; lower the one or raise the other.`,
  );
};

const defaultSizesFit: Check = ({ written, maxAllocation }, report, { devices }) => {
  for (const key of ['defaultResources', 'defaultPerGpu'] as const) {
    for (const [kind, amount, limit] of excesses(written[key] ?? {}, maxAllocation)) {
      report.problem(
        key,
        `its ${key} of ${kind}, ${amount}, is above its maximum allocation, ${limit}; lower the one or raise the other.`,
      );
    }
  }
  for (const device of devicesIn(written.defaultPerGpu ?? {}, devices))
    report.problem(
      'defaultPerGpu',
      `its defaultPerGpu names the device ${device}; move that to defaultResources.`,
    );
};

const partitionsAllowed: Check = (queue, report) => {
  const { parent, leaf, written } = queue;
  const { allowedPartitions = [], defaultPartition = '', partitions = {} } = written;
  const beyond = allowedPartitions.filter((name) => parent && !mayUsePartition(parent, name));
  if (beyond.length > 0) {
    report.problem(
      'allowedPartitions',
      `its allowedPartitions have ${beyond.map(quote).join(', ')}, which those of ${parent!.path} lack; add that there, or remove it here.`,
    );
  }
  const wayOut = 'which it may not use; add that to its allowedPartitions.';
  if (!mayUsePartition(queue, defaultPartition)) {
    report[leaf ? 'problem' : 'warn'](
      'defaultPartition',
      `its defaultPartition is ${quote(defaultPartition)}, ${wayOut}`,
    );
  }
  for (const name of Object.keys(partitions)) {
    if (!mayUsePartition(queue, name))
      report.warn('partitions', `it has a share of partition ${quote(name)}, ${wayOut}`);
  }
};

const leafSettingsOnLeaves: Check = ({ leaf, written }, report) => {
  if (leaf) return;
  if (written.reservable)
    report.problem('reservable', 'only a leaf can be reservable; set it on the leaves.');
  const leafOnly = {
    defaultPriority: written.defaultPriority && 'a default priority',
    priorityAcl: written.priorityAcl?.length && 'a priorityAcl',
    reservations: written.reservations && 'the key reservations',
  };
  for (const [key, what] of Object.entries(leafOnly)) {
    if (what) report.warn(key, `${what} is not inherited; set it on the leaves.`);
  }
  if (Object.values(written.partitions ?? {}).some(({ masterLimit }) => masterLimit)) {
    report.warn('partitions', "a partition's masterLimit is not inherited; set it on the leaves.");
  }
};

const priorityCounts: Check = ({ parent, written }, report) => {
  if (written.priority && parent && parent.queueOrder !== 'priority') {
    report.warn('priority', `its priority has no effect; set queueOrder: priority on ${parent.path}.`);
  }
  for (const { max, default: standard = max } of written.priorityAcl ?? []) {
    if (standard > max)
      report.warn(
        'priorityAcl',
        `a priorityAcl entry has default ${standard}, above its max, ${max}; lower it.`,
      );
  }
};

/** Any other name may be a resource that nodes offer. A misspelt one would never be spent. */
const budgetsNameResources: Check = ({ written }, report, { devices }) => {
  for (const key of ['budget', 'userBudget'] as const) {
    for (const name of Object.keys(written[key]?.hours ?? {})) {
      const meant = /^(v?cpus?|cores?|vcore)$/i.test(name)
        ? 'vcores'
        : devices.find((device) => `${device}s` === name.toLowerCase());
      if (meant)
        report.warn(key, `its ${key} counts a resource named ${quote(name)}; did you mean ${meant}?`);
    }
  }
};

const checks = [
  guaranteeWithinMax,
  allocationWithinCluster,
  lifetimeWithinMax,
  runtimeWithinMax,
  defaultSizesFit,
  partitionsAllowed,
  leafSettingsOnLeaves,
  priorityCounts,
  budgetsNameResources,
];

/** YARN starts with a template that cannot work, and finds out at the first app. So these are warnings. */
function checkTemplates(config: Configuration, queue: QueueSettings, report: Report): void {
  const creation = queue.written.autoCreate;
  if (!creation) return;
  if (creation.leaf.parent || creation.leaf.autoCreate) {
    report.problem(
      'autoCreate',
      'autoCreate.leaf would make parents; move that setting to autoCreate.parent.',
    );
  }
  for (const kind of ['leaf', 'parent'] as const) {
    const autoCreated = settingsIfCreated(config, queue, { path: kind, leaf: kind === 'leaf' })!;
    const warn = (_key: string, message: string): void =>
      report.warn('autoCreate', `autoCreate.${kind}: ${message}`);
    for (const check of checks) check(autoCreated, { problem: warn, warn }, config);
    if (kind === 'parent' && creation.parent.autoCreate) checkTemplates(config, autoCreated, report);
  }
}

/** Checks the settings of one queue against each other, its parent's and the cluster's. */
export function checkQueue(
  config: Configuration,
  queue: QueueSettings,
  placeOf: (key: string) => Place | undefined,
  findings: Findings,
): void {
  const report: Report = {
    problem: (key, message) => findings.problem(placeOf(key), `queue ${queue.path}: ${message}`),
    warn: (key, message) => findings.warn(placeOf(key), `queue ${queue.path}: ${message}`),
  };
  for (const check of checks) check(queue, report, config);
  checkTemplates(config, queue, report);
}
