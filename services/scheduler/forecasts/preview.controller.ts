import { Controller } from '@nestjs/common';
import type { Body } from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import { rehearse, repeatOf } from '#core/commands/rehearse';
import { requireRepeat } from '#core/commands/submit';
import { success } from '#core/views/success';
import { OnCall } from '#runtime/nest/decorators';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { heapBytes } from '#runtime/replica/heap';
import { Clock } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';
import { PayloadExtractor } from '../payloads/payload-extractor';
import { Forecasts } from './forecasts';

/** Says what a submission would meet, and logs nothing. */
@Controller()
export class PreviewController {
  private readonly asked = new Map<string, number>();
  private minuteEndsMs = 0;

  constructor(
    private readonly replica: Replica,
    private readonly extractor: PayloadExtractor,
    private readonly forecasts: Forecasts,
    private readonly clock: Clock,
  ) {}

  @OnCall('app.preview')
  async preview(body: Body<'app.preview'>, user: string): AsyncReply<'app.preview'> {
    this.count(user);
    const { spec } = this.extractor.fromApp(body);
    const { seq, mayStart, after, warnings, ...placed } = await this.replica.read(
      (state, archived) => {
        const retired = archived.get(spec.id);
        if (retired) requireRepeat(spec, user, { user: retired.app.user, fingerprint: retired.fingerprint });
        const acceptance = retired
          ? repeatOf(retired.app.queue, retired.app.priority)
          : rehearse(
              { state, nowMs: this.replica.nowMs, heapBytes },
              spec,
              user,
              (id) => archived.get(id)?.app.state,
            );
        // The forecast's copy of the state has no archive.
        const after = spec.after?.filter((id) => !archived.has(id));
        const isDoomed = spec.after?.some((id) => {
          const result = (state.apps.get(id) ?? archived.get(id)?.app)?.state;
          return result === 'failed' || result === 'killed';
        });
        const mayStart = !retired && !state.apps.has(spec.id) && !isDoomed;
        return { ...acceptance, seq: state.seq, mayStart, after };
      },
      { appIds: [spec.id, ...(spec.after ?? [])], user },
    );
    const asks = spec.master !== undefined || spec.tasks.some(({ count }) => count !== 0);
    const outlook =
      mayStart && asks ? await this.forecasts.previewOf({ spec: { ...spec, after }, user }) : {};
    return success({ seq }, { ...placed, ...outlook }, warnings);
  }

  private count(user: string): void {
    const nowMs = this.clock.now();
    if (nowMs >= this.minuteEndsMs) {
      this.asked.clear();
      this.minuteEndsMs = nowMs + 60_000;
    }
    const count = this.asked.get(user) ?? 0;
    if (count >= limits.previewsPerMinute) {
      const seconds = Math.ceil((this.minuteEndsMs - nowMs) / 1000);
      throw new Refusal(
        'conflict',
        `A user has ${limits.previewsPerMinute} dry runs a minute; ask again in ${seconds} s.`,
      );
    }
    this.asked.set(user, count + 1);
  }
}
