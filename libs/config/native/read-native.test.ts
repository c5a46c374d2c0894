import { builtInConfiguration } from '#contracts';
import { limits } from '#contracts/wire';
import { type Translation, translate } from '../translate';

function read(text: string): Translation {
  return translate([{ name: 'a.yaml', text }]);
}

describe('native YAML', () => {
  it('gives the built-in configuration when it says nothing', () => {
    expect(JSON.stringify(read('{}'))).toBe(
      JSON.stringify({ config: builtInConfiguration, sources: ['native'], warnings: [], findings: [] }),
    );
  });

  it('reads every setting', () => {
    const { config, warnings } = read(`
maxPriority: 10
nodeExpiry: 2m
devices: [tpu, gpu]
counted: memory
allocation: { minimum: { memory: 512 }, maximum: { memory: 4Gi, tpu: 2 } }
admins: [zoe, "@ops"]
auditors: [007]
groups: { ops: [bob, ann] }
workflowTagPrefix: "flow:"
workflowPriorities: [{ workflow: Nightly, queue: root.etl, priority: 4 }]
retention: { age: 1h }
queues:
  etl: { capacity: 40%, max: 80%, defaultPriority: 2 }
  ml:
    weight: 3
    queues:
      train:
`);
    expect(warnings).toEqual([]);
    const train = { name: 'train', capacity: { weight: 1 }, max: { percent: 100 }, queues: [] };
    expect(config).toEqual({
      ...builtInConfiguration,
      maxPriority: 10,
      nodeExpiry: 120,
      devices: ['gpu', 'tpu'],
      counted: 'memory',
      allocation: {
        minimum: { memory: 512, vcores: 0.001 },
        increment: { memory: 1, vcores: 0.001 },
        maximum: { memory: 4096, tpu: 2 },
      },
      admins: ['@ops', 'zoe'],
      auditors: ['007'],
      groups: { ops: ['ann', 'bob'] },
      workflowTagPrefix: 'flow:',
      workflowPriorities: [{ workflow: 'nightly', queue: 'root.etl', priority: 4 }],
      retention: { age: 3600, apps: 10_000, containers: 100_000 },
      root: {
        ...builtInConfiguration.root,
        queues: [
          { name: 'etl', capacity: { percent: 40 }, max: { percent: 80 }, defaultPriority: 2, queues: [] },
          { name: 'ml', capacity: { weight: 3 }, max: { percent: 100 }, queues: [train] },
        ],
      },
    });
  });

  it.each([
    ['letter case', 'COUNTED: Memory\nQueues: {a: {Weight: 2}}', 'counted: memory\nqueues: {a: {weight: 2}}'],
    ['a BOM and CRLF', '\uFEFFqueues:\r\n  a:\r\n  b: {}\r\n', 'queues: {a: {}, b: {weight: 1}}'],
    ['quotes and spaces', 'queues: {a: {weight: "2", max: 50 %}}', 'queues: {a: {weight: 2, max: 50%}}'],
    ['a default that is spelt out', 'queues: {a: {defaultPriority: 0, max: 100%}}', 'queues: {a: {}}'],
    ['aliases', 'queues: {a: &x {weight: 2}, b: {<<: *x}}', 'queues: {a: {weight: 2}, b: {weight: 2}}'],
    [
      'order and repeats',
      'admins: [b, a, b]\ngroups: {y: [a], x: [a], z: }',
      'groups: {x: [a], y: [a]}\nadmins: [a, b]',
    ],
  ])('gives the same JSON text despite %s', (_difference, one, other) => {
    expect(JSON.stringify(read(one).config)).toBe(JSON.stringify(read(other).config));
  });

  it.each([
    ['33.4%', '33.3%', '33.3%'],
    ['33.33%', '33.33%', '33.33%'],
    ['33.35%', '33.35%', '33.35%'],
  ])('takes %s, %s and %s for the whole', (a, b, c) => {
    const text = `queues: {a: {capacity: ${a}}, b: {capacity: ${b}}, c: {capacity: ${c}}}`;
    expect(read(text).warnings).toEqual([]);
  });

  it.each([
    ['queues: {a: {capacity: 100%}, b: {}}', /guarantees nothing to those with a weight/],
    ['queues: {a: {capacity: 70%}}', /30% is guaranteed to none/],
    ['queues: {a: {defaultPriority: 1, queues: {b: {}}}}', /root.a: a default priority is not inherited/],
    ['workflowPriorities: [{workflow: w, queue: default, priority: 1}]', /no effect; give the full path/],
    ['workflowPriorities: [{workflow: w, queue: root, priority: 1}]', /below root/],
  ])('warns of %j', (text, warning) => {
    expect(read(text).warnings).toEqual([expect.stringMatching(warning)]);
  });

  it.each([
    ['queues:\n  a: {capacity: 40}', /a.yaml:2: queue root.a: capacity: a bare number.*40%.*weight/],
    ['queues: {a: {capacity: 40%, weight: 2}}', /both capacity and weight/],
    ['queues: {a: {capacity: 60%}, b: {capacity: 60%}}', /add up to 120%/],
    ['queues: {a: {max: 101%}}', /from 0% to 100%/],
    ['queues: {a: {wieght: 2}}', /unknown key "wieght"; did you mean weight\?/],
    ['retention:\n  aps: 3', /a.yaml:2: unknown key "aps"; did you mean apps\?/],
    ['queues: {a.b: {}}', /"a.b" cannot name a queue/],
    ['queues: [a, b]', /queues must map names to settings/],
    ['queues:\n  a:\n  a:', /a.yaml:3: "a" is given twice/],
    ['maxPriority: 1\nmaxpriority: 2', /maxPriority is given twice/],
    ['allocation: {minimum: {memory: 0}}', /above 0/],
    ['allocation: {minimum: {memory: 2Gi}, maximum: {memory: 1Gi}}', /2048, is above the maximum, 1024/],
    ['allocation: {maximum: {memory: lots}}', /a.yaml:1: allocation.maximum/],
    ['workflowPriorities: [{workflow: w, priority: 1}]', /queue: is missing/],
    ['groups: {__proto__: [a]}', /reserved/],
    ['workflowTagPrefix: "a\\0"', /NUL/],
    ['workflowTagPrefix: "\\ud800"', /surrogate/],
    ['allocation: {maximum: {"gpu[0]": 1}}', /every instance/],
    ['queues:\n\ta: {}', /a.yaml:2: is indented with a tab/],
    ['maxPriority:\u00A01\nqueues: {}', /a.yaml:1: has a no-break space/],
    ['```yaml\nqueues: {}\n```', /a.yaml:1: is a Markdown fence/],
    ['# nothing', /is empty/],
    ['just words', /expected a mapping/],
    ['queues: {a: {}\nmaxPriority: 1', /not valid YAML/],
    ['maxPriority: 1\n---\nmaxPriority: 2', /a.yaml:3: starts a second YAML document/],
    ['queues: &q {a: {queues: *q}}', /needs an anchor/],
  ])('refuses %j', (text, problem) => {
    expect(() => read(text)).toThrow(problem);
  });

  it('lists all problems at once, up to twenty', () => {
    const queues = Array.from({ length: 25 }, (_, index) => `  q${index}: {weight: heavy}`);
    expect(() => read(['counted: some', 'queues:', ...queues].join('\n'))).toThrow(
      /^a.yaml:1: counted: must be all or memory.\na.yaml:3: queue root.q0: weight.*(\n.*){18}\n… and 6 more.$/,
    );
  });

  it('reports the first three syntax errors, and leaves later errors their stacks', () => {
    expect(() => read(`a: [1,\n${',\n'.repeat(100_000)}]`)).toThrow(
      /^(a.yaml:[234]: is not valid YAML.*\n?){3}$/,
    );
    expect(new Error('later').stack).toContain('read-native.test.ts');
  });

  it('bounds nesting, aliases and size', () => {
    const doubling = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &a${n + 1} [*a${n}, *a${n}]`);
    expect(() => read(['k0: &a0 x', ...doubling].join('\n'))).toThrow(/aliases are expanded/);
    const merging = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &a${n + 1} {<<: [*a${n}, *a${n}]}`);
    expect(() => read(['k0: &a0 {}', ...merging].join('\n'))).toThrow(/aliases are expanded/);
    expect(() => read('['.repeat(100_000))).toThrow(/nested over 64/);
    expect(() => read(`${'queues: {a: {'.repeat(17)}${'}}'.repeat(17)}`)).toThrow(/over 16 levels/);
    expect(() => read('#'.repeat(limits.configurationBytes + 1))).toThrow(/bytes in all/);
  });
});

test('errors and warnings come apart from their places too, whatever the file is called', () => {
  const findingsIn = (text: string) => {
    try {
      return translate([{ name: 'a:9: b', text }]).findings;
    } catch (error: any) {
      return error.toReply().error.findings;
    }
  };
  const finding = (severity: string, line: number, start: string) => ({
    severity,
    file: 'a:9: b',
    line,
    message: expect.stringMatching(`^${start}`),
  });
  const [doubtful, warning] = [
    'queues:\r\n  a: {priority: 1}\r\n',
    finding('warning', 2, 'queue root.a: its priority'),
  ];
  expect(findingsIn(doubtful)).toEqual([warning]);
  expect(findingsIn(`${doubtful}  b: {wieght: 1}`)).toEqual([
    finding('error', 3, 'queue root.b: unknown key'),
    warning,
  ]);
});
