import { nodeFields, restrictionKeyOf } from './restrictions';

const record = { name: 'task', count: 1, resources: {} };

it('has no key for a task that any node may run', () => {
  expect(restrictionKeyOf({ ...record, relaxLocality: false })).toBe('');
});

it.each(nodeFields.filter((field) => field !== 'relaxLocality'))('has a key for a task with %s', (field) => {
  expect(restrictionKeyOf({ ...record, [field]: true })).not.toBe('');
});
