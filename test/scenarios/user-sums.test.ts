import fc from 'fast-check';
import type { Event } from '#contracts';
import type { QueueAccount } from '#core/cluster/entities';
import { userSumsOf } from '#core/cluster/user-sums';
import { updateApp } from '#core/commands/update-app';
import { CountedCore } from './counted-core';

const kinds = [0, 1, 2, 3];
const padded = (vector: readonly number[]) => kinds.map((kind) => vector[kind] ?? 0);

function plainSums({ users, partition }: QueueAccount) {
  const [active, dominant, total] = [padded([]), padded([]), padded(partition.total)];
  for (const account of users.values()) {
    const used = padded(account.used);
    const shares = kinds.map((kind) => (total[kind]! > 0 ? used[kind]! / total[kind]! : -1));
    const largest = shares.indexOf(Math.max(...shares));
    dominant[largest]! += used[largest]!;
    if (account.queueUser.asking > 0) for (const kind of kinds) active[kind]! += used[kind]!;
  }
  return [active, dominant].join(' ');
}

class CheckedCore extends CountedCore {
  override emit(event: Event): number {
    const seq = super.emit(event);
    for (const { accounts } of this.state.partitions.values()) {
      for (const account of accounts.values()) {
        const { active, dominant } = userSumsOf(account);
        const [kept, plain] = [[active, dominant].map(padded).join(' '), plainSums(account)];
        if (kept !== plain) throw new Error(`After ${event.type}, the sums are ${kept} and not ${plain}`);
      }
    }
    return seq;
  }
}

test("the sums over a leaf's users are after every event what adding them up anew gives", () => {
  const step = fc.record({
    does: fc.constantFrom('submit', 'submit', 'submit', 'kill', 'move', 'node', 'wait'),
    user: fc.constantFrom('ann', 'bob', 'cy'),
    queue: fc.constantFrom('a', 'b'),
    memory: fc.constantFrom(1024, 2048, 8192),
    vcores: fc.constantFrom(1, 2, 4),
    gpu: fc.nat(1),
    count: fc.integer({ min: 1, max: 6 }),
  });
  const yaml = 'queues: {a: {userLimit: {minimum: 25%}}, b: {}}';
  fc.assert(
    fc.property(fc.array(step, { minLength: 10, maxLength: 30 }), (steps) => {
      const core = new CheckedCore(yaml, 2, { memory: 16_384, vcores: 8 });
      steps.forEach(({ does, user, queue, memory, vcores, gpu, count }, place) => {
        const resources = { memory, vcores, ...(gpu ? { gpu } : {}) };
        const live = [...core.state.apps.values()].filter(({ endedAtMs }) => endedAtMs === undefined);
        const app = live[count % live.length];
        if (does === 'submit') core.submit(`app${place}`, { queue, tasks: [{ count, resources }] }, user);
        if (does === 'node') core.node(`n${count}`, { ...resources, memory: 4 * memory });
        if (does === 'kill' && app) core.kill(app.id);
        if (does === 'move' && app) updateApp(core, app, { id: app.id, queue }, app.user);
        core.advance(does === 'wait' ? 60 : 0);
      });
    }),
    { seed: 1, numRuns: 60 },
  );
});
