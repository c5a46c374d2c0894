import type { Share } from '#lib/contracts';
import { quote } from '#lib/wire';
import type { QueueDraft } from '../draft';
import type { Findings } from '../findings';
import { queueNameProblem } from '../queue-names';
import * as forms from './forms';
import { legacySharesProblem } from './legacy-shares';
import { type Form, type Properties, capacityPrefix } from './properties';

/** Reads CapacityScheduler's queues, from `root.queues` down. */
export class QueueTree {
  /** Of every declared queue, once `read` has run. */
  readonly paths = new Set<string>();
  private readonly legacy: boolean;

  constructor(
    private readonly properties: Properties,
    private readonly findings: Findings,
  ) {
    this.legacy = properties.read(`${capacityPrefix}legacy-queue-mode.enabled`, forms.flag) ?? true;
  }

  read(): QueueDraft {
    const capacity = this.share('root', 'capacity', forms.capacity, { percent: 100 });
    if (capacity && !('percent' in capacity && capacity.percent === 100)) {
      this.problem(
        'root',
        'capacity',
        'always has the whole cluster; set its capacity to 100, or remove it.',
      );
    }
    const max = this.share('root', 'maximum-capacity', forms.maximumCapacity, { percent: 100 });
    if (max && max.percent !== 100) {
      const place = this.properties.placeOf(`${capacityPrefix}root.maximum-capacity`);
      this.findings.warn(place, 'queue root: maximum-capacity has no effect here; set it on the children.');
    }
    return { name: 'root', settings: {}, ...this.children('root', { percent: 100 }) };
  }

  private queue(name: string, path: string): QueueDraft {
    const settings = {
      capacity: this.share(path, 'capacity', forms.capacity, { percent: 0 }),
      max: this.share(path, 'maximum-capacity', forms.maximumCapacity, { percent: 100 }),
      defaultPriority: this.setting(path, 'default-application-priority', forms.priority),
    };
    return { name, settings, ...this.children(path, settings.capacity) };
  }

  private children(path: string, own: Share | undefined): Pick<QueueDraft, 'queues' | 'queuesPlace'> {
    this.paths.add(path);
    const queues = new Map<string, QueueDraft>();
    const names = this.setting(path, 'queues', forms.list) ?? [];
    const place = this.properties.placeOf(`${capacityPrefix}${path}.queues`);
    for (const name of names) {
      const problem = queues.has(name)
        ? `queue ${path}: lists ${quote(name)} twice; keep one.`
        : queueNameProblem(path, name);
      if (problem) this.findings.problem(place, problem);
      else queues.set(name, this.queue(name, `${path}.${name}`));
    }

    const shares = [...queues.values()].flatMap(({ settings }) => settings.capacity ?? []);
    // A sum that lacks a refused value would only mislead.
    if (this.legacy && own && names.length > 0 && shares.length === names.length) {
      const allowZeroSum = this.setting(path, 'allow-zero-capacity-sum', forms.flag) ?? false;
      const problem = legacySharesProblem(own, shares, allowZeroSum);
      if (problem) this.problem(path, 'queues', problem);
    }
    return { queues: [...queues.values()], queuesPlace: place };
  }

  /** Undefined if what is written was refused. */
  private share<Value>(path: string, key: string, form: Form<Value>, unset: Value): Value | undefined {
    const written = this.properties.trimmed(`${capacityPrefix}${path}.${key}`)?.value;
    if (written === undefined) return unset;
    if (!written.startsWith('[')) return this.setting(path, key, form);
    const cause = `${key} is ${quote(written)}, and absolute resources are not supported in this version`;
    this.problem(path, key, `${cause}; write a percent.`);
    return undefined;
  }

  private setting<Value>(path: string, key: string, form: Form<Value>): Value | undefined {
    return this.properties.read(`${capacityPrefix}${path}.${key}`, form, `queue ${path}: `);
  }

  private problem(path: string, key: string, message: string): void {
    this.findings.problem(
      this.properties.placeOf(`${capacityPrefix}${path}.${key}`),
      `queue ${path}: ${message}`,
    );
  }
}
