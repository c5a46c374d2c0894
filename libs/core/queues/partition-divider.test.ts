import fc from 'fast-check';
import { type Configuration, type QueueConfiguration, builtInConfiguration } from '#contracts';
import { PartitionDivider } from './partition-divider';
import { resolveQueues } from './tree';

const changes = fc.oneof(
  fc.record({
    capacity: fc.constantFrom({ weight: 1 }, { weight: 2.5 }, { percent: 30 }, { resources: { memory: 10 } }),
  }),
  fc.record({ max: fc.constantFrom({ percent: 20 }, { percent: 100 }) }),
  fc.constant({ maxOf: 'partition' }),
  fc.constant({ partitions: { fast: { capacity: { percent: 10 } } } }),
);

function sharesOf(divider: PartitionDivider) {
  return ['', 'fast'].map((partition) =>
    divider
      .fractionsOf(partition, { kind: 'memory', total: 100 })
      .map(({ capacity, max, weight }) => [capacity.toNumber(), max.toNumber(), weight]),
  );
}

test('a divider that takes over from the last gives what a new one does', () => {
  const steps = fc.array(
    fc.tuple(fc.nat(5), changes, fc.constantFrom('lower', 'keep'), fc.constantFrom('same', 'zero')),
  );
  const property = fc.property(steps, (all) => {
    const queue = (name: string, queues: QueueConfiguration[] = []) => ({
      name,
      capacity: { weight: 1 },
      max: { percent: 100 },
      queues,
    });
    const parents = ['a', 'b'].map((name) => queue(name, [queue('x'), queue('y')]));
    const written = [...parents, ...parents.flatMap(({ queues }) => queues)];
    let divider: PartitionDivider | undefined;
    for (const [place, change, capacityAboveMax, partitionCapacity] of all) {
      Object.assign(written[place]!, change);
      const root = { ...builtInConfiguration.root, queues: structuredClone(parents) };
      const config = { ...builtInConfiguration, capacityAboveMax, partitionCapacity, root } as Configuration;
      divider = new PartitionDivider(config, resolveQueues(config), divider);
      expect(sharesOf(divider)).toEqual(sharesOf(new PartitionDivider(config, resolveQueues(config))));
    }
  });
  fc.assert(property, { seed: 1 });
});
