import { type Entry, booked, configured, registered, verdictOn } from '../../../../test/support/forged-log';

const task = (more = {}) => ({ name: 'work', count: 2, resources: { memory: 40 }, ...more });
const app = (id: string, by: string, queue: string, more = {}) => ({
  type: 'app.submitted',
  by,
  app: id,
  askedQueue: (more as { queue?: string }).queue ?? queue,
  queue,
  priority: 0,
  priorityRule: { rule: 'queue-default' },
  configVersion: 1,
  fingerprint: 'f',
  tasks: [task()],
  ...more,
});
const grant = (index: number, name = 'work') => ({
  type: 'container.granted',
  cause: 5,
  app: 'old',
  task: name,
  index,
  attempt: 1,
  node: 'n1',
});
const victim = { container: 'c-1-7', app: 'old' };

/** Eight events: `old` runs c-1-6 and c-1-7 in root.b, and `new` waits in root.a. Reservation `r` is from 100 s to 200 s. */
function busy({ old = {}, asker = {}, work = {}, rules = 2, a = {}, ...settings } = {}): Entry[] {
  return [
    configured({ ...settings, a: { reservable: true, ...a } }),
    registered(),
    rules > 1 ? { type: 'rules.changed', cause: 2, version: rules } : stepped(0),
    booked('r', 100, 200, 40),
    app('old', 'ann', 'root.b', { tasks: [task(work)], ...old }),
    grant(0),
    grant(1),
    app('new', 'bob', 'root.a', asker),
  ];
}
const why = (reason: string) => ({
  reason,
  configVersion: 1,
  starved: { queue: 'root.a', used: {} },
  donors: [],
});
function accepted(reason = 'guarantee', grace = 15, more = {}): Entry[] {
  const served =
    reason === 'reservation' ? { reservation: 'r', resources: { memory: 40 } } : { app: 'new', task: 'work' };
  return [
    {
      type: 'preemption.proposed',
      cause: 8,
      ...served,
      nodes: ['n1'],
      victims: ['c-1-7'],
      ...why(reason),
      ...more,
    },
    { type: 'preemption.accepted', cause: 9, grace, ...why(reason) },
  ];
}
const warning = { type: 'container.warned', cause: 10, ...victim };
const warned = (settings = {}, reason?: string) => [...busy(settings), ...accepted(reason), warning];
const stop = (reason = 'preempted', more = {}) => ({
  type: 'container.stopping',
  cause: 11,
  ...victim,
  reason,
  ...more,
});
const end = (reason = 'preempted', more = {}) => ({
  ...stop(reason),
  type: 'container.ended',
  outcome: 'again',
  ...more,
});
const command = { work: { command: true } };
const inA = { queue: 'root.a' };
const within = (withinQueue: string, old = {}, asker = {}) => ({
  preemption: { withinQueue },
  a: { userLimit: { minimum: { percent: 50 } } },
  old: { ...inA, ...old },
  asker,
});
const first = { priority: 1, askedPriority: 1, priorityRule: { rule: 'asked' } };
const ranked = (priority: number) => ({
  preemption: { queuePriorityWait: 1 },
  root: { queueOrder: 'priority' },
  a: { priority },
});
const stepped = (offsetMs: number) => ({ type: 'clock.stepped', cause: 8, offsetMs });
const set = (cause: number, byMs: number) => ({ type: 'clock.set', cause, byMs, reservations: [] });
const released = ['c-1-6', 'c-1-7'].map((container) =>
  end('released', { container, cause: undefined, by: 'ann', outcome: 'done' }),
);
const appEnd = (state: string, cause = 5) => ({ type: 'app.ended', cause, app: 'old', state });
const drain = { type: 'node.draining', by: 'admin', node: 'n1', timeout: 60 };
const lost = (expiry: number) => ({ type: 'node.lost', cause: 2, node: 'n1', expiry });
const expired = [200, { type: 'reservation.ended', cause: 4, reservation: 'r', reason: 'expired' }];
const reserved = (memory: number, more = {}) => ({
  old: { ...inA, reservation: 'r' },
  work: { resources: { memory } },
  ...more,
});
const reservedByPriority = (memory: number) => [
  ...busy({ ...within('priority'), ...reserved(memory), asker: first }),
  100,
  ...accepted('priority'),
  warning,
];
const unlaunched = { cause: 7, outcome: 'failed', error: 'Its payload is missing.' };
const offByDefault = ['balance', 'queue-priority', 'min-share', 'fair-share', 'priority', 'user-limit'];

describe.each<[string, [string, Entry[]][]]>([
  [
    'grounds',
    [
      ['was off', [...busy({ preemption: { enabled: false } }), ...accepted()]],
      ['only to be observed', [...busy({ preemption: { observeOnly: true } }), ...accepted()]],
      ...offByDefault.map((reason): [string, Entry[]] => [
        `${reason} was not enabled`,
        [...busy(), ...accepted(reason)],
      ]),
      ['not enabled', [...busy({ preemption: { entitlement: 'fair-share' } }), ...accepted()]],
      ['not enabled', [...busy({ preemption: { defragment: false } }), ...accepted('fragmentation')]],
      ['no such preemption', [...busy(), ...accepted('guarantee', 15, { reason: 'balance' })]],
      ['no live task', [...busy(), ...accepted('guarantee', 15, { app: 'none' })]],
      ['no reservation that was due', [...busy(), 80, ...accepted('reservation', 20)]],
      ['passes', [...busy({ preemption: { enabled: false } }), 95, ...accepted('reservation', 5), warning]],
      ['its grace was 4 s', [...busy(), 95, ...accepted('reservation', 4)]],
      ['its grace was 14 s', [...busy(), ...accepted('guarantee', 14)]],
      ['gave 60 s', [...busy({ preemption: { balanceGrace: 60 } }), ...accepted('balance')]],
    ],
  ],
  [
    'victims',
    [
      ['no accepted preemption', [...busy(), ...accepted(), 10, warning]],
      ['nobody proposed it', [...busy(), ...accepted(), { ...warning, container: 'c-1-6' }]],
      ['not preemptable', warned({ root: { preemptable: false } })],
      ['minRuntime', warned({ preemption: { minRuntime: 1 } })],
      ['within its guarantee', warned({ work: { resources: { memory: 25 } } })],
      ['takes nothing from', warned({ old: inA })],
      ['takes only from', warned({ preemption: { withinQueue: 'priority' }, asker: first }, 'priority')],
      ['the app that asked', [...busy(), ...accepted('guarantee', 15, { app: 'old' }), warning]],
      ['priority was not lower', warned(within('priority'), 'priority')],
      ['passes', warned(within('priority', {}, first), 'priority')],
      ['priority was higher', warned(within('priority', first), 'user-limit')],
      ['the user who asked', warned(within('user-limit', { by: 'bob' }), 'user-limit')],
      [
        'takes no master',
        warned(within('user-limit', { master: task({ name: 'master', count: 1 }) }), 'user-limit')
          .with(5, grant(0, 'master'))
          .with(6, grant(0))
          .with(8, accepted('user-limit', 15, { victims: ['c-1-6'] })[0]!)
          .with(10, { ...warning, container: 'c-1-6' }),
      ],
      ['did not rank lower', warned(ranked(0), 'queue-priority')],
      ['passes', warned(ranked(1), 'queue-priority')],
    ],
  ],
  [
    'deadlines',
    [
      ['had no warning', [...busy(), end()]],
      ['had no warning', [...busy(command), stop()]],
      ['had no warning', [...warned(), { ...warning, type: 'container.spared', cause: 11 }, 15, end()]],
      ['not its warning', [...warned(), 15, end('preempted', { cause: 3 })]],
      ['1000 ms before its deadline', [...warned(command), 14, stop()]],
      ['1000 ms before its deadline', [...warned(), 14, end()]],
      ['before its deadline', [...warned(command), 14, end('preempted', { endedBy: 'ann' })]],
      ['passes', [...warned(), 15, end()]],
      ['passes', [...warned(), 1, end('preempted', { endedBy: 'ann' })]],
      ['passes', [...warned({ rules: 1 }), 1, end()]],
      ['passes', [...warned(), 1, lost(300), end()]],
      [
        'had been spared',
        [...warned(command), { ...warning, type: 'container.spared', cause: 11 }, 15, stop()],
      ],
      ['withdrawn', [...warned(), { type: 'preemption.withdrawn', cause: 10, reason: 'gone' }, 15, end()]],
      [
        'was off',
        [
          ...warned(),
          configured({ version: 2, a: { reservable: true }, preemption: { enabled: false } }),
          15,
          end(),
        ],
      ],
      [
        'passes',
        [
          ...warned(),
          configured({ version: 2, a: { reservable: true }, preemption: { grace: 60 } }),
          15,
          end(),
        ],
      ],
      ['before its deadline', [...warned(), stepped(60_000), 60, set(12, 60_000), 74, end()]],
      ['passes', [...warned(), stepped(-60_000), -60, set(12, -60_000), -45, end()]],
      ['goes back by 1000 ms', [...busy(), -1, drain]],
      ['no step of the clock', [...busy(), -60, set(8, -60_000)]],
      ['but moves by', [...busy(), stepped(-60_000), -600, set(9, -60_000)]],
    ],
  ],
  [
    'other ends',
    [
      ['maxRuntime', [...busy(), 999, end('timeout')]],
      ['maxRuntime', [...busy({ work: { maxRuntime: 60 } }), 59, end('timeout')]],
      [
        'maxRuntime',
        [...busy({ work: { maxRuntime: 60 } }), stepped(60_000), 60, set(9, 60_000), end('timeout')],
      ],
      ['passes', [...busy({ work: { maxRuntime: 60 } }), 60, end('timeout')]],
      ['neither down nor drained', [...busy(), end('node-lost')]],
      ['neither down nor drained', [...busy(command), drain, 59, stop('node-lost')]],
      ['passes', [...busy(command), drain, 60, stop('node-lost')]],
      ['no drain had timed out', [...busy(), drain, 59, { type: 'node.drained', cause: 9, node: 'n1' }]],
      ['allowed 30 s of silence', [...busy(), lost(1)]],
      ['neither its app nor', [...busy(), end('killed')]],
      ['neither its node nor a user', [...busy(), end('exited')]],
      ['passes', [...busy({ work: { payload: 'p' } }), end('exited', unlaunched)]],
      ['neither its node nor a user', [...busy(), end('exited', unlaunched)]],
      [
        'neither its node nor a user',
        [...busy({ work: { payload: 'p' } }), end('exited', { ...unlaunched, outcome: 'done' })],
      ],
      ['n2 could not say so', [...busy(), end('exited', { cause: undefined, by: 'n2' })]],
      ['not been told to stop', [...busy(command), end('killed', { cause: undefined, by: 'n1' })]],
      [
        'not passed its lifetime',
        [...busy({ old: { lifetime: 60, askedLifetime: 60 } }), 59, appEnd('killed')],
      ],
      [
        'passes',
        [...busy({ old: { lifetime: 60, askedLifetime: 60 } }), 60, appEnd('killed'), end('killed')],
      ],
      ['no reservation took it', [...busy(), ...expired, appEnd('killed', 9)]],
      ['none of its indexes', [...busy(), appEnd('failed')]],
      ['passes', [...busy({ appExpiry: 10 }), appEnd('failed')]],
      ['none of its indexes', [...busy({ appExpiry: 10 }), ...released, appEnd('failed')]],
      ['passes', [...busy({ appExpiry: 10, rules: 1 }), ...released, appEnd('failed')]],
      ['work was not done', [...busy(), appEnd('succeeded')]],
    ],
  ],
])('%s', (_, cases) => {
  test.each(cases)('case %#: %s', async (words, entries) => {
    expect(await verdictOn(entries)).toEqual(words === 'passes' ? words : expect.stringContaining(words));
  });
});

test('reserved work is taken only beyond its booking', async () => {
  // The reservation starts before its app's grants, which take the place of the change of rules.
  const started = (memory: number): Entry[] => {
    const [config, node, , booking, ...rest] = reservedByPriority(memory);
    return [
      config!,
      node!,
      booking!,
      100,
      { type: 'reservation.started', cause: 3, reservation: 'r' },
      ...rest,
    ];
  };
  expect(await verdictOn(started(20))).toContain('within what reservation r had booked');
  expect(await verdictOn(started(21))).toBe('passes');
});
