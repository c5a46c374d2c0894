import { setTimeout as sleep } from 'node:timers/promises';
import { Controller, Injectable, Module, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Ctx, EventPattern, MessagePattern, Payload, Transport } from '@nestjs/microservices';
import { EMPTY, of, tap, throwError, timer } from 'rxjs';
import { until } from '../../../test/support/allot-process';
import { ServiceRig } from '../../../test/support/service-rig';
import { AllotContext, AllotModule, type AllotOptions, AllotTransport, Client, type Cursor } from '.';

let rig: ServiceRig;
let heard: string[];
let logged: string[];
let store: Store;
let apps = 0;
const opened: { close(): Promise<void> }[] = [];

class Store {
  cursor?: Cursor;
  load = async () => this.cursor;
  save = async (cursor: Cursor) => void (this.cursor = cursor);
}

const log = (line: string) => logged.push(line);
const options = (more?: AllotOptions): AllotOptions => ({
  natsUrl: rig.variables.ALLOT_NATS_URL,
  user: 'ann',
  cursorStore: store,
  firstPauseMs: 2,
  maxPauseMs: 8,
  logger: { warn: log, error: log },
  ...more,
});

function moduleOf(metadata: ModuleMetadata) {
  @Module(metadata)
  class Root {}
  return Root;
}

function on(pattern: unknown, handle: (event: any, context: AllotContext) => unknown) {
  @Controller()
  class One {
    @EventPattern(pattern)
    handle(@Payload() event: unknown, @Ctx() context: AllotContext) {
      return handle(event, context);
    }
  }
  return One;
}
const hearing = (pattern: unknown) => on(pattern, ({ type, app }) => heard.push(`${type} ${app}`));

async function start(controllers: any[], more?: AllotOptions, providers: any[] = []) {
  const root = moduleOf({ imports: [AllotModule.forRoot(options(more))], controllers, providers });
  const app = await NestFactory.createMicroservice<any>(root, {
    inject: [AllotTransport],
    useFactory: (strategy: AllotTransport) => ({ strategy }),
    logger: false,
    abortOnError: false,
  });
  opened.push(app);
  await app.listen();
  return app;
}

async function create(metadata: ModuleMetadata) {
  const app = await NestFactory.create(moduleOf(metadata), { logger: false, abortOnError: false });
  opened.push(app);
  return app;
}

async function ended(user = 'ann') {
  const id = `app-${++apps}`;
  await rig.call('app.submit', { id, open: true }, user);
  await rig.call('app.kill', { id }, user);
  return id;
}

async function caughtUp() {
  const { events } = await rig.call('event.read', { after: 0, types: ['app.ended'] }, 'ann');
  await until(() => store.cursor!.after >= events.at(-1).seq);
}

beforeAll(async () => {
  rig = await ServiceRig.start('all');
  await rig.callUntilAnswered('event.read');
});
beforeEach(() => {
  [heard, logged, store] = [[], [], new Store()];
});
afterEach(async () => {
  for (const app of opened.splice(0)) await app.close();
});
afterAll(() => rig.stop());

test('a first start begins now, and a later one goes on from there, with only the own events', async () => {
  await ended();
  await (await start([hearing('app.*')])).close();
  const [first, , second] = [await ended(), await ended('bob'), await ended()];
  await start([hearing('app.*')]);
  await caughtUp();
  expect(heard).toEqual([first, second].flatMap((id) => [`app.submitted ${id}`, `app.ended ${id}`]));
  expect(logged).toEqual([]);
});

test('the cursor passes an event only after every handler, each with its own payload', async () => {
  const note = (name: string, event: any) => {
    heard.push(`${name} ${event.user} ${store.cursor!.after < event.seq}`);
    event.user = 'changed';
  };
  await start([
    on('app.ended', (event) => timer(40).pipe(tap(() => note('observable', event)))),
    on('app.ended', () => EMPTY),
    on('app.ended', (event) => sleep(20).then(() => note('promise', event))),
  ]);
  await ended();
  await caughtUp();
  expect(heard).toEqual(['observable ann true', 'promise ann true']);
});

const failures = {
  throws: () => {
    throw new Error('Disk full');
  },
  'gives a failing Observable': () => throwError(() => new Error('Disk full')),
};
const filters = { no: undefined, 'a replying': () => of('fine'), 'an async': async () => undefined };
describe.each(Object.entries(filters))('under %s filter', (_, filter) => {
  test.each(Object.entries(failures))(
    'a handler that %s is retried alone, and later events wait',
    async (_, fail) => {
      const flaky = on('app.ended', ({ app }, { attempt }) =>
        attempt < 5 ? fail() : heard.push(`flaky ${app}`),
      );
      const providers = filter ? [{ provide: 'APP_FILTER', useValue: { catch: filter } }] : [];
      await start([hearing('app.ended'), flaky], {}, providers);
      const ids = [await ended(), await ended()];
      await caughtUp();
      expect(heard).toEqual(ids.flatMap((id) => [`app.ended ${id}`, `flaky ${id}`]));
      const pauses = logged.map((line) => Number(/again in (\d+) ms: Error: Disk full/.exec(line)![1]));
      expect(pauses).toEqual([2, 4, 8, 8, 2, 4, 8, 8]);
    },
  );
});

test('while saving fails, no event is repeated and none follows', async () => {
  await start([hearing('app.ended')]);
  const { save } = store;
  store.save = (cursor) => (heard.length > 0 ? Promise.reject(new Error('Read-only')) : save(cursor));
  const ids = [await ended(), await ended()];
  await until(() => logged.length > 5);
  expect(logged[0]).toMatch(/saving the cursor \d+ failed.*Read-only/);
  expect(heard).toHaveLength(1);
  store.save = save;
  await caughtUp();
  expect(heard).toEqual(ids.map((id) => `app.ended ${id}`));
});

test.each([
  [{ load: () => Promise.reject(new Error('No table')) }, 'No table'],
  [{ save: () => Promise.reject(new Error('Read-only')) }, 'Read-only'],
  [{ load: () => ({ after: '12', epoch: 1 }) }, "load() gave { after: '12', epoch: 1 }"],
  [{ load: () => 0 }, 'load() gave 0'],
])('a faulty store fails the start: %#', async (fault, message) => {
  Object.assign(store, fault);
  await expect(start([hearing('app.ended')])).rejects.toThrow(message);
});

test.each([
  [['app.endd'], {}, 'did you mean app.ended?'],
  [[{ cmd: 'sum' }], {}, 'A handler for another transport must name it'],
  [[], {}, 'has no handlers'],
  [['app.ended'], { cursorStore: undefined }, 'needs a cursorStore'],
  [['app.ended'], { cursorStore: Store }, 'inject it in forRootAsync'],
  [['app.ended'], { maxPauseMs: '1s' }, 'maxPauseMs must be a number'],
])('the start refuses %j with %j', async (patterns, more: any, message) => {
  await expect(start(patterns.map(hearing), more)).rejects.toThrow(message);
});

describe('a shutdown', () => {
  test('finishes the event in hand with a working client, and leaves the next', async () => {
    let go: () => void;
    const slow = on('app.ended', async ({ app: id }, { signal }) => {
      await new Promise<void>((resolve) => (go = resolve));
      heard.push(`${signal.aborted} ${(await app.get(Client).call('app.get', { id })).app.id}`);
    });
    const app = await start([slow, hearing('app.ended')]);
    const [first, second] = [await ended(), await ended()];
    await until(() => go);
    const closing = app.close();
    await sleep(50).then(() => go());
    await closing;
    await expect(app.get(Client).call('cluster.get')).rejects.toThrow('The connection is closed');
    await start([hearing('app.ended')]);
    await caughtUp();
    expect(heard).toEqual([`true ${first}`, `app.ended ${first}`, `app.ended ${second}`]);
  });

  test.each([
    ['fails', failures.throws, 'Disk full'],
    ['hangs', () => new Promise(() => undefined), 'unfinished after 50 ms'],
  ])('leaves an event whose handler %s for the next start', async (_, handle, line) => {
    let isCalled = false;
    const stuck = on('app.ended', () => {
      isCalled = true;
      return handle();
    });
    const app = await start([stuck], { firstPauseMs: 1e6, maxPauseMs: 1e6, shutdownTimeoutMs: 50 });
    const id = await ended();
    await until(() => isCalled);
    await app.close();
    expect(logged).toEqual([expect.stringContaining(line)]);
    await start([hearing('app.ended')]);
    await caughtUp();
    expect(heard).toEqual([`app.ended ${id}`]);
  });
});

describe('a position that a restore took back', () => {
  const lost = { after: 1_000_000, epoch: 1 };
  let back: Cursor;
  let id: string;
  let epoch: number;

  beforeAll(async () => {
    back = { after: await rig.head() };
    await Promise.all(rig.processes.map((copy) => copy.end('SIGKILL')));
    await until(async () => (await rig.cli('restore', '--in-place')).status === 0);
    await rig.serve('all');
    id = await ended();
    ({ epoch } = await rig.callUntilAnswered('event.read'));
  });
  beforeEach(() => {
    store.cursor = lost;
  });

  test('holds events, until the store has another', async () => {
    await start([hearing('app.ended')]);
    await until(() => logged.length > 1);
    expect(logged[0]).toMatch(/restore.*until the store has another cursor/s);
    expect([heard, store.cursor]).toEqual([[], lost]);
    store.cursor = back;
    await caughtUp();
    expect([heard, store.cursor.epoch]).toEqual([[`app.ended ${id}`], epoch]);
  });

  test('goes to onConflict', async () => {
    const onConflict = jest.fn((_refusal, _lost, resume) => resume);
    await start([hearing('app.ended')], { onConflict });
    await until(() => store.cursor!.epoch === epoch);
    await caughtUp();
    expect(onConflict.mock.calls).toEqual([
      [expect.objectContaining({ code: 'conflict' }), lost, { after: expect.any(Number), epoch: 1 }],
    ]);
    expect(heard).toEqual([`app.ended ${id}`]);
  });
});

test("a hybrid app waits for its providers, lets a tracer in, and leaves other transports' handlers", async () => {
  @Injectable()
  class LateStore {
    private inner?: Store;
    onModuleInit = async () => void (this.inner = await sleep(20, store));
    load = () => this.inner!.load();
    save = (cursor: Cursor) => this.inner!.save(cursor);
  }
  @Controller()
  class Others {
    @MessagePattern('sum')
    sum() {}
    @EventPattern('order.paid', Transport.KAFKA)
    paid() {}
  }
  const allot = AllotModule.forRootAsync({
    imports: [moduleOf({ providers: [LateStore], exports: [LateStore] })],
    inject: [LateStore],
    useFactory: async (cursorStore: LateStore) => options({ cursorStore }),
  });
  const app = await create({ imports: [allot], controllers: [hearing('app.ended'), Others] });
  const strategy = app.get(AllotTransport);
  strategy.setOnProcessingStartHook(
    (_, context, done) => heard.push(`start ${context.getPattern()}`) && done(),
  );
  strategy.setOnProcessingEndHook(() => heard.push('end'));
  app.connectMicroservice({ strategy });
  await app.startAllMicroservices();
  await app.init();
  const id = await ended();
  await caughtUp();
  expect(heard).toEqual(['start app.ended', `app.ended ${id}`, 'end']);
});

test.each(['useClass', 'useExisting'])(
  '%s gives the options of a client that any module can inject',
  async (how) => {
    class Options {
      createAllotOptions = () => options({ user: 'bob', cursorStore: undefined });
    }
    @Injectable()
    class Submitter {
      constructor(readonly client: Client) {}
    }
    const imports = how === 'useExisting' ? [moduleOf({ providers: [Options], exports: [Options] })] : [];
    const allot = AllotModule.forRootAsync({ imports, [how]: Options } as any);
    const app = await (await create({ imports: [allot, moduleOf({ providers: [Submitter] })] })).init();
    expect((await app.get(Submitter).client.call('app.submit', { open: true })).app.user).toBe('bob');
  },
);
