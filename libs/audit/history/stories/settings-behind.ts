import type { Configuration, LoggedEvent, PreemptionReason, QueueTemplate, TaskRecord } from '#contracts';
import { parentPathOf } from '#core/queues/tree';
import { sharesUnder, wholeQueue } from '../setting-names';
import type { Logged } from './sources';

/** What a sentence calls some settings, and the names by which their changes are indexed. */
export type Setting = [what: string, names: string[]];
type Field = keyof QueueTemplate;

interface Level {
  key: string;
  rules: QueueTemplate;
  /** The configured queue in which it is written. */
  owner: string;
}

/** Where a queue's settings are written, nearest first. Those of an auto-created queue are in a template. */
function levelsOf({ root }: Configuration, path: string): Level[] {
  let [queue, owner] = [root, 'root'];
  const levels: Level[] = [{ key: owner, rules: root, owner }];
  for (const name of path.split('.').slice(1)) {
    const child = queue.queues.find((one) => one.name === name);
    if (!child)
      return [{ key: `${owner}.autoCreate.leaf`, rules: queue.autoCreate?.leaf ?? {}, owner }, ...levels];
    [queue, owner] = [child, `${owner}.${name}`];
    levels.unshift({ key: owner, rules: queue, owner });
  }
  return levels;
}

function namesAt({ key, rules, owner }: Level, field: Field): string[] {
  return rules[field] === undefined ? [`${key}.${field}`] : [`${key}.${field}`, wholeQueue(owner)];
}

/** Knows where the settings that bear on one queue are written, in one configuration. */
class QueueSettingNames {
  private readonly levels: Level[];

  constructor(
    config: Configuration,
    readonly path: string,
  ) {
    this.levels = levelsOf(config, path);
  }

  own(field: Field): Setting {
    return [`the ${field} of ${this.path}`, namesAt(this.levels[0]!, field)];
  }

  /** Up to the level that has it. One below that counts too, since its removal there let this one through. */
  inherited(field: Field): Setting {
    const writer = this.levels.findIndex(({ rules }) => rules[field] !== undefined);
    const levels = writer < 0 ? this.levels : this.levels.slice(0, writer + 1);
    return [`the ${field} of ${this.path}`, levels.flatMap((level) => namesAt(level, field))];
  }

  /** For a limit that holds at every level. */
  alongPath(field: Field): Setting {
    return [`the ${field} of ${this.path} and above`, this.levels.flatMap((level) => namesAt(level, field))];
  }

  shares(): Setting {
    const [{ key, owner }] = this.levels as [Level];
    const siblings = key === owner ? [] : [sharesUnder(owner)];
    return [
      `the shares that make the guarantee of ${this.path}`,
      [...siblings, ...this.levels.slice(0, -1).map((level) => sharesUnder(parentPathOf(level.key)))],
    ];
  }

  /** Nothing for a configured queue. */
  autoCreate(): Setting[] {
    const [{ key, owner }, parent] = this.levels as [Level, Level];
    return key === owner ? [] : [[`the autoCreate of ${owner}`, namesAt(parent, 'autoCreate')]];
  }
}

const named = (key: string): Setting => [key, [key]];

function ofTasks(queue: QueueSettingNames, tasks: TaskRecord[]): Setting[] {
  const isTimed = tasks.some(({ runtimeByDefault }) => runtimeByDefault);
  const isSized = tasks.some(({ stated }) => stated);
  return [
    ...(isTimed ? [queue.inherited('defaultRuntime'), queue.inherited('maxRuntime')] : []),
    ...(isSized ? [queue.alongPath('defaultResources'), queue.alongPath('defaultPerGpu')] : []),
  ];
}

function ofSubmission(config: Configuration, event: Logged<'app.submitted'>): Setting[] {
  const { mapping, priorityRule: rule, workflow, lifetime, askedLifetime } = event;
  const queue = new QueueSettingNames(config, event.queue);
  const settings = queue.autoCreate();
  if (mapping !== undefined) settings.push([`mapping ${mapping + 1}`, [`mappings.${mapping + 1}`]]);
  if (rule.rule === 'workflow')
    settings.push([`the mapping of workflow ${workflow}`, [`workflowPriorities.${workflow}@${rule.queue}`]]);
  else if (rule.rule !== 'asked')
    settings.push(queue.own(rule.rule === 'acl-default' ? 'priorityAcl' : 'defaultPriority'));
  if (rule.capped) settings.push(named('maxPriority'));
  if (lifetime !== askedLifetime) settings.push(queue.inherited('maxLifetime'));
  if (lifetime !== undefined && askedLifetime === undefined)
    settings.push(queue.inherited('defaultLifetime'));
  settings.push(...ofTasks(queue, event.master ? [event.master, ...event.tasks] : event.tasks));
  return [...settings, ...ofWait(queue, event.gate)];
}

function ofWait(queue: QueueSettingNames, reason: string | undefined): Setting[] {
  if (reason === 'app-limit') return [queue.alongPath('maxParallelApps'), named('maxParallelAppsByUser')];
  if (reason === 'master-limit') return [queue.inherited('masterLimit')];
  if (reason === 'user-limit') return [queue.inherited('userLimit')];
  if (reason === 'user-max') return [queue.alongPath('userMax')];
  if (reason === 'budget') return [queue.alongPath('budget'), queue.alongPath('userBudget')];
  if (reason === 'queue-max' || reason === 'max') return [queue.alongPath('max')];
  if (reason === 'guarantee') return [queue.shares()];
  return reason === 'locality' ? [named('locality')] : [];
}

function ofPreemption(starved: QueueSettingNames, reason: PreemptionReason): Setting[] {
  if (reason === 'priority') return [starved.inherited('preemptableWithin')];
  if (reason === 'user-limit') return [starved.inherited('userLimit')];
  if (reason === 'reservation') return [starved.own('reservable')];
  if (reason === 'queue-priority') return [starved.alongPath('priority')];
  if (reason === 'min-share') return [starved.shares(), starved.inherited('minShareTimeout')];
  return reason === 'fair-share'
    ? [starved.shares(), starved.inherited('fairShareTimeout')]
    : [starved.shares()];
}

/** The settings on which an event rests. `path` is the queue of its app or reservation, where it names none itself. */
export function settingsBehind(config: Configuration, event: LoggedEvent, path = 'root'): Setting[] {
  const queueAt = (at: string): QueueSettingNames => new QueueSettingNames(config, at);
  const queue = queueAt('queue' in event ? event.queue : path);
  if (event.type === 'app.submitted') return ofSubmission(config, event);
  if (event.type === 'task.added' || event.type === 'task.changed') return ofTasks(queue, [event.task]);
  if (event.type === 'app.updated' && event.maxRuntime !== undefined && event.askedPriority === undefined)
    return [queue.inherited('maxRuntime'), ...queue.autoCreate()];
  if (event.type === 'app.updated')
    return (event.askedPriority ?? -Infinity) > event.priority
      ? [named('maxPriority')]
      : [queue.own('priorityAcl'), ...queue.autoCreate()];
  if (event.type === 'app.admitted') return ofWait(queue, event.gate);
  if (event.type === 'app.ended')
    return event.message?.endsWith('(appExpiry).') && !event.by ? [named('appExpiry')] : [];
  if (event.type === 'task.waiting') return ofWait(queue, event.reason);
  if (event.type === 'limit.held') return [['the rules of holds', ['holds']], ...ofWait(queue, event.limit)];
  if (event.type === 'container.idle') return [queue.inherited('idleGpuTimeout')];
  if (event.type === 'hold.placed') return [['the rules of holds', ['holds']]];
  if (event.type === 'hold.ended' || event.type === 'limit.released')
    return event.reason === 'stalled' ? [named('holds.lapse')] : [];
  if (event.type === 'preemption.proposed' || event.type === 'preemption.accepted') {
    const donors = event.donors.slice(0, 3).map((donor) => queueAt(donor.queue).inherited('preemptable'));
    return [
      ...ofPreemption(queueAt(event.starved.queue), event.reason),
      ['the rules of preemption', ['preemption']],
      ...donors,
    ];
  }
  if (event.type === 'queue.created' || event.type === 'queue.removed') return queue.autoCreate();
  if (event.type === 'budget.reached')
    return [queue.own(event.user === undefined ? 'budget' : 'userBudget'), named('timeZone')];
  if (event.type === 'node.silent') return [named('nodeExpiry')];
  if (event.type === 'node.lost')
    return (['nodeExpiry', 'agentExpiry'] as const).filter((key) => config[key] === event.expiry).map(named);
  if (event.type === 'node.draining')
    return event.timeout && event.timeout === config.drainTimeout ? [named('drainTimeout')] : [];
  const isPlanned = event.type === 'reservation.created' || event.type === 'reservation.updated';
  const isDropped =
    (event.type === 'reservation.ended' && event.reason === 'cancelled') ||
    (event.type === 'reservation.recurred' && event.skipped !== undefined);
  return isPlanned || isDropped ? [queue.own('reservable'), queue.own('reservations'), queue.shares()] : [];
}
