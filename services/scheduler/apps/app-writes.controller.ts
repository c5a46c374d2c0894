import { Controller } from '@nestjs/common';
import type { Body } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import { requireOwner } from '#core/commands/access';
import { type Allocation, allocate, appHasEnded } from '#core/commands/allocate';
import { type AppResult, endApp } from '#core/commands/end-app';
import { requireRepeat, submit } from '#core/commands/submit';
import { cannotUpdate, updateApp } from '#core/commands/update-app';
import { appView } from '#core/views/apps';
import { success } from '#core/views/success';
import { OnCall } from '#runtime/nest/decorators';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { Faults } from '#runtime/replica/faults';
import { type FoundApp, findApp } from '#runtime/replica/find-app';
import { Store } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';
import type { Transaction } from '#runtime/replica/transaction';
import { PayloadExtractor } from '../payloads/payload-extractor';
import { AppChangeFeed, requirePosition } from './app-change-feed';

function ownApp({ state, archived }: Transaction, id: string, user: string): FoundApp {
  const found = findApp(state, archived, id);
  requireOwner(state, user, found);
  return found;
}

/** The calls that change apps. */
@Controller()
export class AppWritesController {
  constructor(
    private readonly replica: Replica,
    private readonly extractor: PayloadExtractor,
    private readonly changes: AppChangeFeed,
    private readonly store: Store,
    private readonly faults: Faults,
  ) {}

  @OnCall('app.submit')
  async submit(body: Body<'app.submit'>, user: string): AsyncReply<'app.submit'> {
    const { spec, payloads } = this.extractor.fromApp(body);
    return this.replica.write(
      'scheduler',
      (transaction) => {
        const retired = transaction.archived.get(spec.id);
        if (retired) {
          requireRepeat(spec, user, { user: retired.app.user, fingerprint: retired.fingerprint });
          return (state) => success(state, { app: retired.app });
        }
        const before = transaction.state.seq;
        const { app, warnings } = submit(
          transaction,
          spec,
          user,
          (id) => transaction.archived.get(id)?.app.state,
        );
        if (app.seq > before) transaction.keep(payloads);
        return (state) => success(state, { app: appView(state, app) }, warnings);
      },
      { appId: spec.id, dependencyIds: spec.after, user },
    );
  }

  @OnCall('app.allocate')
  async allocate(body: Body<'app.allocate'>, user: string): AsyncReply<'app.allocate'> {
    const { id, release = [], after } = body;
    const { spec: tasks, payloads } = this.extractor.fromTasks(id, body.tasks ?? []);
    if (tasks.length + release.length === 0) return this.changes.ofApp(body, user);
    const warnings = await this.replica.write(
      'scheduler',
      (transaction) => {
        const found = ownApp(transaction, id, user);
        requirePosition(transaction.state, after);
        if (!found.app && tasks.length > 0) throw appHasEnded(found.view());
        const before = transaction.state.seq;
        const said = found.app ? allocate(transaction, found.app, { tasks, release }, user) : [];
        if (transaction.state.seq > before) transaction.keep(payloads);
        return (): string[] => said;
      },
      { appId: id, user },
    );
    try {
      for (let start = limits.endsAtOnce; start < release.length; start += limits.endsAtOnce)
        await this.release(id, release.slice(start, start + limits.endsAtOnce), user);
      return await this.changes.ofApp(body, user, warnings);
    } catch (error) {
      throw this.faults.afterCommit(error);
    }
  }

  @OnCall('app.update')
  update(body: Body<'app.update'>, user: string): AsyncReply<'app.update'> {
    return this.replica.write(
      'scheduler',
      (transaction) => {
        const found = ownApp(transaction, body.id, user);
        if (!found.app) throw cannotUpdate(found.view());
        const warnings = updateApp(transaction, found.app, body, user);
        return (state) => success(state, { app: found.view() }, warnings);
      },
      { appId: body.id, user },
    );
  }

  @OnCall('app.finish')
  finish({ id, state = 'succeeded', message }: Body<'app.finish'>, user: string): AsyncReply<'app.finish'> {
    return this.end(id, { state, message }, user);
  }

  @OnCall('app.kill')
  kill({ id, message }: Body<'app.kill'>, user: string): AsyncReply<'app.kill'> {
    return this.end(id, { state: 'killed', message }, user);
  }

  @OnCall('app.erase')
  async erase({ id }: Body<'app.erase'>, user: string): AsyncReply<'app.erase'> {
    const kept = await this.store.keepsPayloadsOf(id);
    return this.replica.write(
      'scheduler',
      (transaction) => {
        const found = ownApp(transaction, id, user);
        if (found.app && found.app.endedAtMs === undefined)
          throw new Refusal('conflict', `The app ${quote(id)} has not ended; wait for it, or kill it first.`);
        if (kept) {
          transaction.emit({ type: 'app.erased', by: user, app: id, user: found.user });
          transaction.erase(id);
        }
        return (state) => success(state, { app: found.view() });
      },
      { appId: id, user },
    );
  }

  private release(id: string, release: Allocation['release'], user: string): Promise<void> {
    return this.replica.write(
      'scheduler',
      (transaction) => {
        // The app may have moved, or the lists changed, since the part before.
        const app = transaction.state.apps.has(id) && ownApp(transaction, id, user).app;
        if (app) allocate(transaction, app, { tasks: [], release }, user);
        return (): void => {};
      },
      { user },
    );
  }

  private end(id: string, verdict: AppResult, user: string): AsyncReply<'app.kill'> {
    return this.replica.write(
      'scheduler',
      (transaction) => {
        const found = ownApp(transaction, id, user);
        if (found.app) endApp(transaction, found.app, verdict, { by: user });
        return (state) => {
          const app = found.view();
          return success(
            state,
            { app },
            app.state === verdict.state ? [] : [`The app had already ended as ${app.state}.`],
          );
        };
      },
      { appId: id, user },
    );
  }
}
