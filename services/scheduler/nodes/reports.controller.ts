import { Controller } from '@nestjs/common';
import type { ContainerView, Payload, Report, ReportAnswer, StartOrder, Success } from '#contracts';
import { limits } from '#contracts/wire';
import { type Unlaunchable, failUnlaunchable } from '#core/commands/fail-unlaunchable';
import { takeGpuReport } from '#core/commands/gpu-report';
import { IdleGpus } from '#core/commands/idle-gpus';
import { takeReport } from '#core/commands/report';
import { gangOrderOf } from '#core/views/gang-variables';
import { type Order, type Orders, ordersFor } from '#core/views/orders';
import { bytesOf, timeOf } from '#core/views/page';
import { success } from '#core/views/success';
import { OnReport } from '#runtime/nest/decorators';
import { Faults } from '#runtime/replica/faults';
import { Logger } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';
import { PayloadCache, altered } from '../payloads/payload-cache';
import { SchedulingLoop } from '../scheduling-loop';

/** Fetched at a time, so that a node with many large payloads does not load all of them for one answer. */
const payloadsPerFetch = 64;

const payloadErrors = {
  altered:
    'Its payload (command, env and data) does not match its hash in the log: allot.payloads or the key in ' +
    'allot.secret was changed. Have an admin run `allot audit verify`, and submit the app again.',
  missing:
    'Its payload (command, env and data) is missing from allot.payloads. Have an admin run `allot audit verify`, ' +
    'and submit the app again.',
};

/** An order that is left out of the answer, for want of a true payload. */
interface Withheld extends Unlaunchable {
  app: string;
  payload: string;
}

interface Taken {
  seq: number;
  orders: Orders;
  now: string;
}

/** Ids and names hold no slash, so a value cannot lead into another folder. */
function outputPathOf(pattern: string, { app, task, index, attempt }: ContainerView): string {
  const values: Record<string, string | number> = { a: app, t: task, i: index, n: attempt, '%': '%' };
  return pattern.replace(/%(.)/g, (_, letter: string) => String(values[letter]));
}

/** Answers nodes' reports. Payloads are added once the commit is done, outside the loop. */
@Controller()
export class ReportsController {
  private readonly idleGpus = new IdleGpus();

  constructor(
    private readonly replica: Replica,
    private readonly loop: SchedulingLoop,
    private readonly payloads: PayloadCache,
    private readonly faults: Faults,
    private readonly logger: Logger,
  ) {}

  @OnReport()
  async answer(report: Report, node: string): Promise<Success<ReportAnswer>> {
    if (report.asksBoot) return this.tellBoot(node);
    let taken = await this.take(report, node);
    while (!taken) {
      taken = await this.take(report, node).catch((error: unknown) => {
        throw this.faults.afterCommit(error);
      });
    }
    const { seq, orders, now } = taken;
    try {
      const withheld: Withheld[] = [];
      const answer = await this.fill(orders, now, withheld);
      if (withheld.length > 0) await this.fail(withheld);
      return success({ seq }, answer);
    } catch (error) {
      throw this.faults.afterCommit(error);
    }
  }

  /** A payload may rightly have been erased since the order was made, but then its app has ended and nothing fails. */
  private async fail(withheld: Withheld[]): Promise<void> {
    const failed = await this.replica.write('scheduler', (transaction) => {
      const items = failUnlaunchable(transaction, withheld);
      return (): Withheld[] => items;
    });
    for (const { app, payload, error } of new Map(failed.map((item) => [item.payload, item])).values())
      this.logger.error({ app, payload }, `A container was failed. ${error}`);
  }

  /** Undefined if the report needs another commit. */
  private take(report: Report, node: string): Promise<Taken | undefined> {
    return this.replica.write('scheduler', (transaction) => {
      const isWhole = takeReport(transaction, node, report);
      if (isWhole) takeGpuReport(transaction, node, report, this.idleGpus);
      if (transaction.state.nodes.has(node)) this.loop.reporters.add(node);
      return (state): Taken | undefined =>
        isWhole
          ? { now: timeOf(transaction.nowMs), seq: state.seq, orders: ordersFor(state, node, report) }
          : undefined;
    });
  }

  /** Through a write, so that a replica that is behind cannot answer with an earlier boot. */
  private tellBoot(node: string): Promise<Success<ReportAnswer>> {
    return this.replica.write('scheduler', ({ nowMs }) => (state): Success<ReportAnswer> => {
      const boot = state.nodes.get(node)?.description.boot;
      return success(state, {
        now: timeOf(nowMs),
        start: [],
        leases: [],
        warn: [],
        stop: [],
        stray: [],
        boot,
      });
    });
  }

  private async fill(orders: Orders, now: string, withheld: Withheld[]): Promise<ReportAnswer> {
    const answer: ReportAnswer = { now, start: [], leases: [], warn: [], stop: [], stray: [] };
    if (orders.watchGpus) answer.watchGpus = true;
    let bytes = 0;
    const add = <Item>(list: Item[], item: Item): boolean => {
      if ((bytes += bytesOf(item)) <= limits.pageBytes) list.push(item);
      return bytes <= limits.pageBytes;
    };
    if (orders.timedOut.length > 0) answer.timedOut = [];
    if (orders.graces.length > 0) answer.graces = [];
    if (orders.runtimes.length > 0) answer.runtimes = [];
    const cut: ReportAnswer = { ...answer, more: true };

    if (!orders.stop.every((id) => add(answer.stop, id))) return cut;
    if (!orders.stray.every((id) => add(answer.stray, id))) return cut;
    if (!orders.timedOut.every((id) => add(answer.timedOut!, id))) return cut;
    if (!orders.graces.every((grace) => add(answer.graces!, grace))) return cut;
    if (!orders.warn.every((warning) => add(answer.warn, warning))) return cut;
    for await (const [
      { container, env, member, maxRuntime, grace, memoryLimit, uid },
      payload,
    ] of this.withPayloads(orders.start, withheld)) {
      const { command, cwd, caller, data } = payload;
      if (!command) continue;
      const output = payload.output && outputPathOf(payload.output, container);
      const gang = member && gangOrderOf(member, payload.env);
      const order: StartOrder = {
        ...container,
        command,
        env: { ...(gang ?? payload).env, ...env },
        port: gang?.port,
        cwd,
        caller,
        output,
        stdin: payload.stdin,
        terminal: payload.terminal,
        data,
        maxRuntime,
        grace,
        memoryLimit,
        uid,
      };
      if (!add(answer.start, order)) return cut;
    }
    for await (const [{ container }, { data }] of this.withPayloads(orders.leases, withheld)) {
      if (!add(answer.leases, { ...container, data })) return cut;
    }
    return orders.runtimes.every((runtime) => add(answer.runtimes!, runtime)) ? answer : cut;
  }

  private async *withPayloads<Item extends Order>(
    orders: Item[],
    withheld: Withheld[],
  ): AsyncGenerator<[Item, Payload]> {
    for (let start = 0; start < orders.length; start += payloadsPerFetch) {
      const some = orders.slice(start, start + payloadsPerFetch);
      const apps = new Map<string, string>();
      for (const { payload, container } of some) if (payload !== undefined) apps.set(payload, container.app);
      const bodies = await this.payloads.bodiesOf(apps);
      for (const order of some) {
        const { payload, container } = order;
        const body = payload === undefined ? '{}' : bodies.get(payload);
        if (typeof body === 'string') yield [order, JSON.parse(body) as Payload];
        else {
          const error = payloadErrors[body === altered ? 'altered' : 'missing'];
          withheld.push({ id: container.id, app: container.app, payload: payload!, error });
        }
      }
    }
  }
}
