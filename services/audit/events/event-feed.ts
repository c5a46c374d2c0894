import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type Body, typesMatching } from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { mayAudit } from '#core/commands/access';
import { epochAt, requireCursor } from '#core/views/event-page';
import { defaultLimit } from '#core/views/page';
import { success } from '#core/views/success';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { LeaderElection } from '#runtime/replica/leader-election';
import { Clock } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';
import { AuditService } from '../audit.service';
import { LiveEvents } from './live-events';

/** Longer than any wait, so a stretch without a call means that nobody is reading. */
const idleMs = 2 * 1000 * limits.waitSeconds;

/**
 * Answers `event.read`: from the newest events in memory, and through the index where a cursor is older than those.
 * Events are kept in memory only while somebody reads them, so other clusters' commits pay nothing.
 */
@Injectable()
export class EventFeed implements OnModuleInit {
  private live: LiveEvents | undefined;
  private isInUse = false;

  constructor(
    private readonly replica: Replica,
    private readonly election: LeaderElection,
    private readonly audit: AuditService,
    private readonly clock: Clock,
  ) {}

  onModuleInit(): void {
    // While observers are told of a commit, the state holds nothing that is uncommitted.
    this.replica.observe('audit', (...commit) => this.live?.take(this.replica.uncommittedState, ...commit));
  }

  async read(body: Body<'event.read'>, user: string): AsyncReply<'event.read'> {
    const { wait = 0, limit = defaultLimit } = body;
    const types = body.types && new Set(body.types.flatMap(typesMatching));
    const untilMs = this.clock.now() + 1000 * wait;
    let start = body.after;
    /** How far the reader is known to have no events. After a gap the log may be another, so this is forgotten. */
    let quiet: { live: LiveEvents; through: number } | undefined;
    for (;;) {
      const { live, version, restores, question, recent } = await this.replica.read(
        (state) => {
          requireCursor(state, (start ??= state.seq), body.after === undefined ? undefined : body.epoch);
          const live = this.follow(state);
          const reader = { user, hearsAll: mayAudit(state, user), types, limit };
          const after = quiet?.live === live ? quiet.through : start;
          return {
            live,
            version: live.version,
            restores: state.restores,
            question: { reader, after, through: state.seq, epoch: state.epoch },
            recent: live.tail.page(reader, after),
          };
        },
        { user },
      );
      const page = recent ?? (await this.audit.readEvents(question));
      const leftMs = Math.ceil(untilMs - this.clock.now());
      const isAnswer = page.events.length > 0 || page.more || leftMs <= 0;
      const next = isAnswer ? page : await live.wait(question.reader, page.seq, version, leftMs);
      if (typeof next !== 'number') return success(next, { ...next, epoch: epochAt(restores, next.seq) });
      quiet = { live, through: next };
    }
  }

  private follow(state: Cluster): LiveEvents {
    if (!this.election.leads('audit'))
      throw new Refusal('unavailable', 'Another copy of the audit service is taking over; ask again.');
    this.isInUse = true;
    if (this.live?.follows(state)) return this.live;
    this.live?.end();
    this.live = new LiveEvents(state, this.clock);
    void this.keepWhileUseful(this.live);
    return this.live;
  }

  /** One read that waits, for all readers: it notices a reload, an outage, a stop and the loss of leadership. */
  private async keepWhileUseful(live: LiveEvents): Promise<void> {
    const isBroken = (state: Cluster): boolean => !live.follows(state) || !this.election.leads('audit');
    const isUseful = (state: Cluster): boolean => {
      if (isBroken(state) || !this.isInUse) return false;
      this.isInUse = false;
      return true;
    };
    // Each reader then asks the replica itself, and is told of the failure.
    while (await this.replica.read(isUseful, { until: isBroken, waitMs: idleMs }).catch(() => false));
    live.end();
    if (this.live === live) this.live = undefined;
  }
}
