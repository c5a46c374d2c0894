import { translate } from '../translate';

const read = (text: string) => translate([{ name: 'a.yaml', text }]).config;
const queue = (settings: string) => read(`queues: {a: {${settings}}}`).root.queues[0];
const creation = { maxQueues: 1000, depth: 2, expiry: 300, leaf: {}, parent: {} };

describe("a queue's keys", () => {
  it.each([
    [
      'capacity: {memory: 16Gi, vcores: 50%, gpu: 2w}',
      { capacity: { resources: { memory: 16_384, vcores: { percent: 50 }, gpu: { weight: 2 } } } },
    ],
    [
      'max: {Memory-MB: 64Gi, vcores: 50 %, gpu: 0}',
      { max: { resources: { memory: 65_536, vcores: { percent: 50 }, gpu: 0 } } },
    ],
    ['min: {memory: 6Gi}, maxOf: partition', { min: { memory: 6144 }, maxOf: 'partition' }],
    ['order: DRF, sizeBasedWeight: yes', { order: 'fair', sizeBasedWeight: true }],
    ['userLimit: {minimum: 25%, factor: 2}', { userLimit: { minimum: { percent: 25 }, factor: 2 } }],
    ['userLimit: {factor: 0.5}', { userLimit: { minimum: { percent: 100 }, factor: 0.5 } }],
    ['masterLimit: None', { masterLimit: 'none' }],
    ['maxLifetime: 2h, defaultLifetime: 90', { maxLifetime: 7200, defaultLifetime: 90 }],
    [
      'partitions: {fast: {weight: 2, max: 50%, masterLimit: 10%}}',
      {
        partitions: { fast: { capacity: { weight: 2 }, max: { percent: 50 }, masterLimit: { percent: 10 } } },
      },
    ],
    ['autoCreate: true', { autoCreate: creation }],
    [
      'autoCreate: {expiry: 0, leaf: {weight: 3}}',
      { autoCreate: { ...creation, expiry: 0, leaf: { capacity: { weight: 3 } } } },
    ],
    [`submit: [], administer: [007, '@ops']`, { submit: [], administer: ['007', '@ops'] }],
  ])('reads %s', (text, settings) => {
    expect(queue(text)).toStrictEqual({
      name: 'a',
      capacity: { weight: 1 },
      max: { percent: 100 },
      queues: [],
      ...settings,
    });
  });

  it.each([
    ['weight: 1e-46', /weight: is too small to count/],
    ['capacity: {memory: 1e-12%}', /capacity: memory is too small to count/],
    ['max: {memory: 2w}', /max: memory is "2w", which is not an amount/],
    ['min: {memory: 1Gi, memory-mb: 2}', /both mean memory/],
    ['userLimit: {minimum: 25}', /userLimit.minimum: a bare number/],
    ['userLimit: 25%', /userLimit: must be none, or a mapping/],
    ['autoCreate: {leaf: {wieght: 2}}', /did you mean weight/],
    ['autoCreate: {depth: 17}', /autoCreate.depth: must be at most 16/],
    ['partitions: {fast: {capacity: 5%, weight: 1}}', /partitions.fast: has both capacity and weight/],
    ['maxApps: -1', /maxApps: must be at least 0/],
    ['submit: [@ops]', /put it in quotes/],
    ['submit: [*]', /put it in quotes/],
  ])('refuses %s', (text, problem) => {
    expect(() => queue(text)).toThrow(problem);
  });

  it('reads those of root under root, which has the whole cluster', () => {
    expect(read('root: {queueOrder: drf}').root).toMatchObject({ queueOrder: 'fair' });
    expect(() => read('root: {capacity: 50%}')).toThrow(/queue root: unknown key "capacity"/);
  });
});
