import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { Forecast, Prospect } from '#audit/forecast/forecast';
import { noEstimate } from '#audit/forecast/no-estimate';
import type { Newcomer } from '#audit/forecast/trial';
import type { Outlook } from '#contracts';
import { limits } from '#contracts/wire';
import { Clock, Logger } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';
import { type Mark, Surprises } from './surprises';

/** Makes a forecast from the log's end, where it cannot hold up the commit loop. */
export abstract class Forecaster {
  abstract make(nowMs: number, newcomer?: Newcomer): Promise<Forecast>;
}

interface Made {
  mark: Mark;
  atMs: number;
  of: (id: string) => Prospect | undefined;
  apps: number;
}

const waitMs = 1000;
const previewWaitMs = 4000;
const maxPreviews = 8;
const freshMs = 30_000;
/** After a forecast the thread rests as long as it took, but for this at least after a failure. */
const failureRestMs = 10_000;
/** If no new forecast comes in time, the last still serves while the turnover since is this part of its apps. */
const slightTurnover = 0.02;

function outlookOf({ lacking, ...rest }: Prospect = { lacking: 'pending' }): Outlook {
  return { ...rest, ...(lacking && noEstimate(lacking)) };
}

/** Makes forecasts on demand and one at a time, and shares each among all who ask until events outdate it. */
@Injectable()
export class Forecasts implements OnModuleInit {
  private readonly surprises = new Surprises();
  private last: Made | undefined;
  /** The shared forecast that is under way, and the one that has yet to begin. */
  private current: { mark: Mark; made: Promise<Made> } | undefined;
  private next: Promise<Made> | undefined;
  private turn: Promise<unknown> = Promise.resolve();
  private restUntilMs = 0;
  private watchUntilMs = 0;
  private previews = 0;

  constructor(
    private readonly replica: Replica,
    private readonly forecaster: Forecaster,
    private readonly clock: Clock,
    private readonly logger: Logger,
  ) {}

  onModuleInit(): void {
    this.replica.observe('scheduler', (events, firstSeq) => {
      if (this.watchUntilMs > 0 && this.clock.now() < this.watchUntilMs)
        this.surprises.note(events, firstSeq);
    });
  }

  /** Never rejects, and waits a second at most. */
  async outlookOf(id: string): Promise<Outlook> {
    const asked = this.mark();
    const knows = ({ upheavals, turnover }: Mark, slack = 0): boolean =>
      upheavals >= asked.upheavals && turnover + slack >= asked.turnover;
    const fromLast = (part: number): Prospect | undefined => {
      const { last } = this;
      if (!last || this.clock.now() > last.atMs + freshMs || !knows(last.mark, part * last.apps))
        return undefined;
      const prospect = last.of(id);
      return prospect?.estimate && Date.parse(prospect.estimate.startsAt) < this.replica.nowMs
        ? undefined
        : prospect;
    };
    const known = fromLast(0);
    if (known) return outlookOf(known);
    const coming = this.current && knows(this.current.mark) ? this.current.made : this.shared();
    const made = await this.within(waitMs, coming);
    return outlookOf(made?.of(id) ?? fromLast(slightTurnover));
  }

  /** The outlook of an app if it were submitted now. That takes a forecast of its own. */
  async previewOf(newcomer: Newcomer): Promise<Outlook> {
    if (this.previews >= maxPreviews) return outlookOf();
    this.previews++;
    let isWanted = true;
    const coming = this.inTurn(async () => (isWanted ? this.make(newcomer) : undefined));
    const made = await this.within(
      previewWaitMs,
      coming.finally(() => this.previews--),
    );
    isWanted = false;
    return outlookOf(made?.of(newcomer.spec.id));
  }

  private mark(): Mark {
    this.watchUntilMs = this.clock.now() + freshMs;
    return this.surprises.markAt(this.replica.seq);
  }

  private shared(): Promise<Made> {
    return (this.next ??= this.inTurn(async () => {
      this.next = undefined;
      this.current = { mark: this.mark(), made: this.make() };
      this.last = await this.current.made;
      this.current = undefined;
      return this.last;
    }));
  }

  private inTurn<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.turn.then(async () => {
      const restMs = Math.ceil(this.restUntilMs - this.clock.now());
      if (restMs > 0) await new Promise<void>((resolve) => this.clock.after(restMs, resolve));
      return task();
    });
    this.turn = result;
    return result;
  }

  private async make(newcomer?: Newcomer): Promise<Made> {
    const { clock, replica } = this;
    const begun = { mark: this.mark(), atMs: clock.now() };
    const { apps, footprint, endedContainers } = replica.uncommittedState;
    if (apps.size + footprint.liveContainers + endedContainers.length > limits.forecastItems)
      return { ...begun, apps: 0, of: (): Prospect => ({ lacking: 'budget' }) };
    let restMs = 0;
    try {
      const forecast = await this.forecaster.make(replica.nowMs, newcomer);
      return { ...begun, apps: forecast.size, of: (id): Prospect | undefined => forecast.get(id) };
    } catch (error) {
      this.logger.warn({ err: error }, 'Could not make a forecast');
      restMs = newcomer ? 0 : failureRestMs;
      return { ...begun, apps: 0, of: (): Prospect => ({ lacking: 'unavailable' }) };
    } finally {
      this.restUntilMs = clock.now() + Math.max(restMs, clock.now() - begun.atMs);
    }
  }

  private within<Result>(ms: number, coming: Promise<Result>): Promise<Result | undefined> {
    return new Promise((resolve, reject) => {
      const cancel = this.clock.after(ms, () => resolve(undefined));
      void coming.then(resolve, reject).finally(cancel);
    });
  }
}
