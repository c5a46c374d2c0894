import { Controller } from '@nestjs/common';
import type { Body } from '#contracts';
import { limits } from '#contracts/wire';
import { asksAhead } from '#core/views/ahead';
import { mayAudit, requireOwner } from '#core/commands/access';
import { filterOf, listApps, taskView } from '#core/views/apps';
import { listContainers } from '#core/views/containers';
import { idleWarningsOf } from '#core/views/idle-gpus';
import { fitting } from '#core/views/page';
import { success } from '#core/views/success';
import { reasonsOf } from '#core/views/why';
import { OnCall } from '#runtime/nest/decorators';
import { listArchivedContainers } from '#runtime/replica/archived-containers';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { findApp } from '#runtime/replica/find-app';
import { Store } from '#runtime/replica/ports';
import { readInSlices } from '#runtime/replica/read-in-slices';
import { Replica } from '#runtime/replica/replica';
import { sortAppsInSlices, sortedPage } from '#runtime/replica/sorted-apps';
import { Forecasts } from '../forecasts/forecasts';
import { SchedulingLoop } from '../scheduling-loop';
import { AppChangeFeed } from './app-change-feed';
import { listArchivedApps } from './archived-apps';

/** In a larger state the forecast's thread counts the asks ahead. */
const maxVisits = 20_000;

/** The calls that read apps and containers. */
@Controller()
export class AppReadsController {
  constructor(
    private readonly replica: Replica,
    private readonly loop: SchedulingLoop,
    private readonly changes: AppChangeFeed,
    private readonly forecasts: Forecasts,
    private readonly store: Store,
  ) {}

  @OnCall('app.get')
  getApp({ id }: Body<'app.get'>, user: string): AsyncReply<'app.get'> {
    return this.replica.read(
      (state, archived) => {
        const found = findApp(state, archived, id);
        const all = found.app?.tasks.map(taskView);
        const tasks = all && fitting(all, limits.pageBytes);
        const isCut = tasks?.length !== all?.length;
        const warnings = isCut
          ? [`Only the first ${tasks!.length} of its ${all!.length} tasks fit into a reply.`]
          : [];
        return success(state, { app: found.view(), tasks }, warnings);
      },
      { appIds: [id], user },
    );
  }

  @OnCall('app.why')
  async why({ id, outlook = true }: Body<'app.why'>, user: string): AsyncReply<'app.why'> {
    const reply = await this.replica.read(
      (state, archived) => {
        const { app } = findApp(state, archived, id);
        if (app && app.pending > 0) this.loop.requireSettled();
        const ahead = app && outlook ? asksAhead(state, app, this.loop.nowMs, maxVisits) : undefined;
        const idle = app && idleWarningsOf(app);
        return success(state, { reasons: app ? reasonsOf(state, app, this.loop.nowMs) : [], ahead, idle });
      },
      { appIds: [id], user, ...this.loop.onceSettled },
    );
    if (!outlook || reply.reasons.length === 0) return reply;
    const foreseen = await this.forecasts.outlookOf(id);
    return { ...reply, ...foreseen, ahead: reply.ahead ?? foreseen.ahead };
  }

  @OnCall('app.list')
  async listApps(body: Body<'app.list'>, user: string): AsyncReply<'app.list'> {
    if (body.sort) {
      const inMemory = await readInSlices(this.replica, user, sortAppsInSlices(body));
      return sortedPage(inMemory, body.withArchived ? this.store : undefined);
    }
    if (!body.archived) return this.replica.read((state) => success(state, listApps(state, body)), { user });
    const { seq, queue } = await this.replica.read(
      (state) => ({ seq: state.seq, queue: filterOf(state, body).queue }),
      { user },
    );
    return success({ seq }, await listArchivedApps(this.store, { ...body, queue }));
  }

  @OnCall('container.list')
  async listContainers(body: Body<'container.list'>, user: string): AsyncReply<'container.list'> {
    const { archived, app } = body;
    if (!archived || app === undefined)
      return this.replica.read((state) => success(state, listContainers(state, body)), { user });
    const { seq, retiredThrough } = await this.replica.read(
      (state, retired) => {
        const found = findApp(state, retired, app);
        if (!mayAudit(state, user)) requireOwner(state, user, found);
        return { seq: state.seq, retiredThrough: state.retiredThrough };
      },
      { appIds: [app], user },
    );
    return success({ seq }, await listArchivedContainers(this.store, body, retiredThrough));
  }

  @OnCall('app.watch')
  watch(body: Body<'app.watch'>, user: string): AsyncReply<'app.watch'> {
    return this.changes.watch(body, user);
  }
}
