import { type Translated, applyConfiguration, requireAdmin } from '#lib/commands';
import {
  type Body,
  type ConfigApplied,
  type Configuration,
  type ConfigurationChange,
  type ConfigurationFile,
  type Event,
  type VersionView,
  builtInConfiguration,
  upcastConfiguration,
} from '#lib/contracts';
import type { Replica } from '#lib/replica';
import { bytesOf, defaultLimit, fitting, rankAfter, timeOf } from '#lib/views';
import { Refusal, limits } from '#lib/wire';
import { type Reply, success } from './success';

/** Reading and printing files is slow, so the service does it in a worker thread. */
export interface ConfigurationFiles {
  translate(files: ConfigurationFile[]): Promise<Translated & { warnings: string[] }>;
  print(config: Configuration): Promise<string>;
}

function shownChanges(all: ConfigurationChange[]): Pick<VersionView, 'changes' | 'changesLeftOut'> {
  const changes = fitting(all, limits.pageBytes / 2);
  return { changes, changesLeftOut: all.length - changes.length || undefined };
}

/** The queue configuration service. Only the present version is in memory; earlier ones are read from the log. */
export class Configurator {
  constructor(
    private readonly replica: Replica,
    private readonly files: ConfigurationFiles,
  ) {}

  async apply({ files, ...options }: Body<'config.apply'>, user: string): Reply<'config.apply'> {
    await this.replica.read((state) => requireAdmin(state, user, 'change the configuration'));
    const translated = await this.files.translate(files);
    return this.replica.write('queue-config', (transaction) => {
      const { version, changes, warnings } = applyConfiguration(transaction, translated, options, user);
      return (state) =>
        success(state, { version, ...shownChanges(changes) }, [...warnings, ...translated.warnings]);
    });
  }

  async get(body: Body<'config.get'>): Reply<'config.get'> {
    const { seq, versions } = await this.versions();
    const { version = versions.length } = body;
    if (version > versions.length) {
      throw new Refusal(
        'not-found',
        `version: there is no version ${version}; the latest is ${versions.length}.`,
      );
    }
    const config =
      version === 0 ? builtInConfiguration : (await this.appliedAt(versions[version - 1]!)).event.config;
    return success({ seq }, { version, yaml: await this.files.print(upcastConfiguration(config)) });
  }

  async history(body: Body<'config.history'>): Reply<'config.history'> {
    const after = rankAfter(body);
    const { seq, versions } = await this.versions();
    const views: VersionView[] = [];
    let bytes = 0;
    for (const position of versions.slice(after, after + (body.limit ?? defaultLimit))) {
      const { event, atMs } = await this.appliedAt(position);
      const { version, by: user, comment, changes } = event;
      const view = { version, seq: position, at: timeOf(atMs), user, comment, ...shownChanges(changes) };
      if ((bytes += bytesOf(view)) > limits.pageBytes) break;
      views.push(view);
    }
    const shown = after + views.length;
    return success({ seq }, { versions: views, next: shown < versions.length ? String(shown) : undefined });
  }

  private versions(): Promise<{ seq: number; versions: number[] }> {
    return this.replica.read(({ seq, versions }) => ({ seq, versions: [...versions] }));
  }

  private async appliedAt(seq: number): Promise<{ event: ConfigApplied; atMs: number }> {
    const commit = await this.replica.ports.store.commitAt(seq);
    const event = commit && (JSON.parse(commit.events) as Event[])[seq - commit.firstSeq];
    if (!commit || event?.type !== 'config.applied')
      throw new Error(`Position ${seq} holds no configuration`);
    return { event, atMs: commit.atMs };
  }
}
