import { calls } from './calls/calls';
import { heartbeat, report } from './node-messages';
import { parse } from './parse';

const submit = calls['app.submit'].body;

test.each([
  [submit, null, 'the body: must be an object, not null'],
  [calls['app.get'].body, {}, 'id: is missing; give text'],
  [heartbeat, {}, 'resources: is missing; give an object'],
  [submit, { priority: '5' }, 'priority: must be a number, not "5"'],
  [submit, { tasks: {} }, 'tasks: must be a list, not an object'],
  [submit, { tasks: [{ count: 1.5 }] }, 'tasks[0].count: must be a whole number, not 1.5'],
  [submit, { tasks: [{ count: -1 }] }, 'tasks[0].count: must be at least 0'],
  [submit, { tasks: [{ count: 1e30 }] }, 'tasks[0].count: must be at most 10000000'],
  [submit, { name: 'x'.repeat(5000) }, 'name: must have at most 4096 characters'],
  [submit, { tags: [''], open: 1 }, 'tags[0]: must not be empty; open: must be true or false, not 1'],
  [calls['app.finish'].body, { id: 'a', state: 'x' }, 'state: must be one of succeeded, failed, not "x"'],
  [
    calls['node.update'].body,
    { id: 'a', label: 'x' },
    'the body: unknown field "label" (the fields are id, partition, drain, timeout, at, until, reason, devices)',
  ],
])('refusal %# says what is wrong, and where', (schema, body, message) => {
  expect(() => parse(schema, body)).toThrow(expect.objectContaining({ code: 'invalid', message }));
});

test('a refusal counts the problems that it does not show', () => {
  expect(() => parse(submit, { tags: Array(8).fill(0) })).toThrow(/tags\[4\][^;]*; and 3 more$/);
});

test("a report's error is made storable, not refused", () => {
  const { finished } = parse(report, { finished: [{ id: 'c', error: `a\0\ud800${'x'.repeat(5000)}` }] });
  expect(finished[0]!.error).toBe(`a\uFFFD\uFFFD${'x'.repeat(4093)}`);
});
