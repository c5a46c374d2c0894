import { Injectable } from '@nestjs/common';
import { listVersions, readVersion, shownChanges } from '#audit/history/config-versions';
import type { Translation } from '#config/translate';
import type { Body, Configuration, ConfigurationFile } from '#contracts';
import { requireAdmin } from '#core/commands/access';
import { applyConfiguration } from '#core/commands/apply-configuration';
import { success } from '#core/views/success';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { Store } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';
import { OpeningBalances } from './opening-balances';

/** Reading and printing files is slow, so the service does it in a worker thread. */
export abstract class ConfigurationFiles {
  abstract translate(files: ConfigurationFile[]): Promise<Translation>;
  abstract print(config: Configuration): Promise<string>;
}

/** Applies configurations, and reads their versions back from the log. */
@Injectable()
export class QueueConfigService {
  constructor(
    private readonly replica: Replica,
    private readonly store: Store,
    private readonly files: ConfigurationFiles,
    private readonly balances: OpeningBalances,
  ) {}

  async apply({ files, ...options }: Body<'config.apply'>, user: string): AsyncReply<'config.apply'> {
    await this.replica.read((state) => requireAdmin(state, user, 'change the configuration'));
    const translated = await this.files.translate(files);
    const reply = await this.replica.write('queue-config', (transaction) => {
      const { version, changes, warnings } = applyConfiguration(transaction, translated, options, user);
      const findings = translated.findings.length > 0 ? translated.findings : undefined;
      const answer = { version, ...shownChanges(changes, translated.config), findings };
      return (state): Awaited<AsyncReply<'config.apply'>> =>
        success(state, answer, [...warnings, ...translated.warnings]);
    });
    const late = options.dryRun ? [] : await this.balances.warningsOnceKnown();
    return late.length > 0 ? { ...reply, warnings: [...(reply.warnings ?? []), ...late] } : reply;
  }

  async get(body: Body<'config.get'>): AsyncReply<'config.get'> {
    const { seq, versions } = await this.versions();
    const { version, config } = await readVersion(this.store, versions, body);
    return success({ seq }, { version, yaml: await this.files.print(config) });
  }

  async history(body: Body<'config.history'>): AsyncReply<'config.history'> {
    const { seq, versions } = await this.versions();
    return success({ seq }, await listVersions(this.store, versions, body));
  }

  private versions(): Promise<{ seq: number; versions: number[] }> {
    return this.replica.read(({ seq, versions }) => ({ seq, versions: [...versions] }));
  }
}
