import type { AppSpec, Payload, TaskSpec } from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import type { HashedApp } from '#core/commands/submit';
import type { HashedTask } from '#core/commands/task-record';
import { PayloadKey } from '#runtime/replica/payload-key';
import type { PayloadRow } from '#runtime/replica/ports';

export interface Extracted<Spec> {
  spec: Spec;
  payloads: PayloadRow[];
}

/** The fields that a node must know, or it would run the command wrongly. `caller` is only a preference. */
const requiredFeatures = ['cwd', 'output', 'stdin', 'terminal'] as const;

/**
 * Takes each task's payload out of a request and leaves its hash. The hash is salted with the
 * app's id and with a key that readers of the log lack, so that they cannot test a guess at a secret.
 */
export class PayloadExtractor {
  readonly key: PayloadKey;

  constructor(
    secret: string,
    private readonly newId: () => string,
  ) {
    this.key = new PayloadKey(secret);
  }

  fromApp(asked: AppSpec): Extracted<HashedApp> {
    const id = asked.id ?? this.newId();
    const { spec: tasks, payloads } = this.fromTasks(id, asked.tasks ?? []);
    const master = asked.master && this.fromTask(id, asked.master, 'master', payloads);
    // A spread with added fields gives each copy a hidden class of its own, which makes every read of it slow.
    const spec = Object.assign({}, asked, { id, fingerprint: this.key.hash(id, asked), master, tasks });
    return { spec, payloads };
  }

  fromTasks(app: string, tasks: TaskSpec[]): Extracted<HashedTask[]> {
    const payloads: PayloadRow[] = [];
    return {
      spec: tasks.map((task, place) => this.fromTask(app, task, `tasks[${place}]`, payloads)),
      payloads,
    };
  }

  private fromTask(app: string, task: TaskSpec, field: string, payloads: PayloadRow[]): HashedTask {
    const { command, env, cwd, caller, output, data, stdin: takesInput, terminal, ...open } = task;
    const stdin = takesInput || undefined;
    if ((stdin ?? terminal) && !command)
      throw new Refusal('invalid', `${field}: only a command has stdin or a terminal; add one.`);
    if (terminal && output)
      throw new Refusal('invalid', `${field}: what a terminal shows is not stored; leave output out.`);
    if (env && !command)
      throw new Refusal('invalid', `${field}.env: only a command has an environment; add one, or use data.`);
    if ((cwd ?? caller ?? output) && !command)
      throw new Refusal('invalid', `${field}: only a command has a cwd, a caller or an output; add one.`);
    if (cwd && caller)
      throw new Refusal('invalid', `${field}: cwd and caller both name the folder to start in; keep one.`);
    if (!command && data === undefined) return open;
    const payload = { command, env, cwd, caller, output, data, stdin, terminal } satisfies Record<
      keyof Payload,
      unknown
    >;
    const body = JSON.stringify(payload);
    if (Buffer.byteLength(body) > limits.payloadBytes) {
      const message = `${field}: command, env and data are above ${limits.payloadBytes} bytes together; pass a file's address instead.`;
      throw new Refusal('invalid', message);
    }
    const hash = this.key.hash(app, payload);
    payloads.push({ hash, app, body });
    const features = requiredFeatures.filter((name) => payload[name] !== undefined);
    return {
      ...open,
      command: command && true,
      payload: hash,
      features: features.length > 0 ? features : undefined,
    };
  }
}
