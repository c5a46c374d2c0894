import { Injectable } from '@nestjs/common';
import type { Body, ContainerView } from '#contracts';
import { Refusal } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { App } from '#core/cluster/entities';
import { mayChange, requireOwner } from '#core/commands/access';
import { headroomOf } from '#core/placement/rules/headroom';
import { hasTag } from '#core/views/app-order';
import { appView } from '#core/views/apps';
import { type ChangeBatch, batchOf, firstChanges, mergeChanges } from '#core/views/changes';
import { containerView, warningsOf } from '#core/views/containers';
import { defaultLimit } from '#core/views/page';
import { success } from '#core/views/success';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { findApp } from '#runtime/replica/find-app';
import { Clock, Store } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';
import { AppExpiry } from './app-expiry';

export function requirePosition(state: Cluster, after: number | undefined): void {
  if (after === undefined || after <= state.seq) return;
  throw new Refusal(
    'not-found',
    `after: the log ends at position ${state.seq}, before ${after}; use the seq of a reply.`,
  );
}

/**
 * Follows apps from a position. What changed is read from memory in the loop and, where the position is
 * older than the last retirement, from the archive afterwards. So a cursor of any age misses nothing.
 */
@Injectable()
export class AppChangeFeed {
  constructor(
    private readonly replica: Replica,
    private readonly expiry: AppExpiry,
    private readonly store: Store,
    private readonly clock: Clock,
  ) {}

  /** The reply of `app.allocate`. */
  ofApp(body: Body<'app.allocate'>, user: string, warnings: string[] = []): AsyncReply<'app.allocate'> {
    return this.expiry.during('app', body.id, () => this.followApp(body, user, warnings));
  }

  watch(body: Body<'app.watch'>, user: string): AsyncReply<'app.watch'> {
    return this.expiry.during('user', user, () => this.followUser(body, user));
  }

  private async followApp(
    body: Body<'app.allocate'>,
    user: string,
    warnings: string[],
  ): AsyncReply<'app.allocate'> {
    const { id, after, wait = 0, limit = 10 * defaultLimit } = body;
    // Without `after`, the wait is for the first change from now on.
    let since = after;
    const changed = (state: Cluster): boolean => {
      const app = state.apps.get(id);
      since ??= state.seq;
      if (!app || since > state.seq || !mayChange(state, user, app.user, app.queuePath)) return true;
      return (
        app.changed > since || (after === undefined && (app.running > 0 || app.closedAtMs !== undefined))
      );
    };
    const seen = await this.replica.read(
      (state, archived) => {
        const found = findApp(state, archived, id);
        requireOwner(state, user, found);
        requirePosition(state, after);
        const run = firstChanges(found.app?.containers.after(after ?? 0) ?? [], limit, (container) =>
          after === undefined && container.state === 'ended' ? undefined : containerView(state, container),
        );
        const headroom = found.app ? state.kinds.toAmounts(headroomOf(state, found.app)) : {};
        return {
          seq: state.seq,
          retiredThrough: state.retiredThrough,
          app: found.view(),
          headroom,
          run,
          warned: warningsOf(state, found.app),
        };
      },
      { appIds: [id], until: changed, waitMs: wait * 1000, user },
    );

    const runs = [seen.run];
    if (after !== undefined && after < Math.min(seen.retiredThrough, seen.app.seq)) {
      runs.push(batchOf(await this.store.archivedContainersOf({ app: id }, after, limit), limit));
    }
    const { seq, containers, more } = mergeChanges(runs, seen.seq, limit);
    const { app, headroom } = seen;
    return success({ seq }, { app, containers, more, headroom, ...seen.warned }, warnings);
  }

  private async followUser(
    { after, tag, wait = 0, limit = defaultLimit }: Body<'app.watch'>,
    user: string,
  ): AsyncReply<'app.watch'> {
    const { clock } = this;
    const untilMs = clock.now() + wait * 1000;
    for (let since = after; ;) {
      const reply = await this.changesOf(user, { after: since, tag, limit }, untilMs - clock.now());
      const nothing = reply.apps.length + reply.containers.length === 0;
      if (!nothing || (clock.now() >= untilMs && !reply.more)) return reply;
      since = reply.seq;
    }
  }

  private async changesOf(
    user: string,
    body: Body<'app.watch'> & { limit: number },
    waitMs: number,
  ): AsyncReply<'app.watch'> {
    const { after, tag, limit } = body;
    const since = after ?? 0;
    const needsArchive = (state: Cluster): boolean => after !== undefined && after < state.retiredThrough;
    const until = (state: Cluster): boolean =>
      (state.owners.get(user)?.apps.lastSeq ?? 0) > since || needsArchive(state) || since > state.seq;
    const tagged = (app: App): boolean => hasTag(app.submission.tags, tag);
    const seen = await this.replica.read(
      (state) => {
        requirePosition(state, after);
        const owner = state.owners.get(user);
        const runs = [
          firstChanges(owner?.apps.after(since) ?? [], limit, (app) =>
            tagged(app) ? appView(state, app) : undefined,
          ),
          firstChanges(owner?.containers.after(since) ?? [], limit, (container) =>
            tagged(container.task.app) ? containerView(state, container) : undefined,
          ),
        ];
        return { seq: state.seq, runs, needsArchive: needsArchive(state) };
      },
      { until, waitMs: Math.max(0, waitMs), user },
    );
    const archived = seen.needsArchive ? await this.archivedRuns(user, since, tag, limit) : [];
    const { seq, ...changes } = mergeChanges([...seen.runs, ...archived], seen.seq, limit);
    return success({ seq }, changes);
  }

  private async archivedRuns(
    user: string,
    after: number,
    tag: string | undefined,
    limit: number,
  ): Promise<ChangeBatch[]> {
    const { store } = this;
    const [apps, containers] = await Promise.all([
      store.archivedAppsOf(user, after, limit),
      store.archivedContainersOf({ user }, after, limit),
    ]);
    return [
      { ...batchOf(apps, limit), views: apps.filter(({ tags }) => hasTag(tags, tag)) },
      {
        ...batchOf(containers, limit),
        views: tag === undefined ? containers : await this.withTag(containers, tag),
      },
    ];
  }

  private withTag(containers: ContainerView[], tag: string): Promise<ContainerView[]> {
    return this.replica.read(
      (state, archived) =>
        containers.filter(({ app }) =>
          hasTag(state.apps.get(app)?.submission.tags ?? archived.get(app)?.app.tags, tag),
        ),
      { appIds: [...new Set(containers.map(({ app }) => app))] },
    );
  }
}
