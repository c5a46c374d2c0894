import fc from 'fast-check';
import { runs } from '../../test/support/thoroughness';
import { type HeldRequest, type RawHeartbeat, RepeatFilter } from './repeat-filter';

const beat = (node: string, text: string, reply?: string) => ({ node, bytes: Buffer.from(text), reply });
const textOf = ({ bytes }: RawHeartbeat) => Buffer.from(bytes).toString();

function filterOf(maxBytes?: number) {
  const passed: RawHeartbeat[] = [];
  return { passed, filter: new RepeatFilter((heartbeat) => passed.push(heartbeat), maxBytes) };
}

test('repeats become one name, and can be had again in full', () => {
  const { filter, passed } = filterOf();
  for (let times = 0; times < 5; times++) filter.take(beat('n1', 'a'));
  expect([filter.takeRepeats(), filter.takeRepeats(), passed.length]).toEqual([['n1'], [], 1]);
  filter.passAgain(['n1']);
  expect(passed.map(textOf)).toEqual(['a', 'a']);
});

test('a node counts as heard for as long as it waits for its answer', () => {
  const { filter } = filterOf();
  filter.take(beat('n1', 'a'));
  filter.take(beat('n1', 'a', 'inbox'));
  const [request] = filter.takeRequests();
  expect([filter.takeRepeats(), filter.takeRepeats()]).toEqual([['n1'], ['n1']]);
  expect(filter.settle(request!, true)).toBe(true);
  expect([filter.takeRepeats(), filter.takeRepeats()]).toEqual([['n1'], []]);
});

test('it tells what taking every heartbeat would, and each request gets one answer', () => {
  const step = fc.oneof(
    fc.constantFrom('sweep' as const, 'ask' as const, 'confirm' as const, 'refuse' as const),
    { weight: 3, arbitrary: fc.tuple(fc.constantFrom('n1', 'n2'), fc.constantFrom('a', 'b'), fc.nat(4)) },
  );
  const changes = (all: RawHeartbeat[], node: string) =>
    all
      .filter((one) => one.node === node)
      .map(textOf)
      .filter((text, index, texts) => text !== texts[index - 1]);
  const steps = fc.array(step, { maxLength: 60, size: 'max' });
  const property = fc.property(steps, fc.constantFrom(600, 1e6), (all, maxBytes) => {
    const { filter, passed } = filterOf(maxBytes);
    const [sent, answered, asked]: [RawHeartbeat[], string[], HeldRequest[]] = [[], [], []];
    let [sentBefore, passedBefore] = [0, 0];
    for (const one of [...all, 'ask', 'confirm', 'sweep'] as const) {
      if (typeof one !== 'string') {
        const [node, text, kind] = one;
        sent.push({ ...beat(node, text, kind > 1 ? `inbox${sent.length}` : undefined), isRetry: kind === 4 });
        filter.take(sent.at(-1)!);
      } else if (one === 'ask') asked.push(...filter.takeRequests());
      else if (one === 'sweep') {
        const heard = [...filter.takeRepeats(), ...passed.slice(passedBefore).map(({ node }) => node)];
        for (const { node } of sent.slice(sentBefore)) expect(heard).toContain(node);
        [sentBefore, passedBefore] = [sent.length, passed.length];
      } else {
        for (const request of asked.splice(0))
          if (filter.settle(request, one === 'confirm')) answered.push(request.reply);
      }
    }
    for (const node of ['n1', 'n2']) expect(changes(passed, node)).toEqual(changes(sent, node));
    const inboxes = (some: RawHeartbeat[]) => some.flatMap(({ reply }) => reply ?? []);
    expect([...answered, ...inboxes(passed)].sort()).toEqual(inboxes(sent).sort());
    expect(filter.takeRepeats()).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: runs(300) });
});
