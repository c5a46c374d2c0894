import { windowOf } from './maintenance';

const nowMs = Date.parse('2030-01-30T12:00:00Z');

test('typed times and lists of instances become a request', () => {
  const options = {
    at: 'friday 9:00 UTC',
    until: '2030-02-01 UTC',
    gpu: ['0, 2', '4-5'],
    device: ['fpga=1', 'gpu[7]'],
  };
  expect(windowOf(options, true, nowMs)).toEqual({
    at: '2030-02-01T09:00:00.000Z',
    until: '2030-02-02T00:00:00.000Z',
    devices: { gpu: [0, 2, 4, 5, 7], fpga: [1] },
  });
});

test.each(['now', 'today'])('a drain at %s starts at once', (at) => {
  expect(windowOf({ at }, true, nowMs).at).toBeUndefined();
});

test.each(['', 'one', '3-1', '0-999999999'])('--gpu "%s" is refused', (text) => {
  expect(() => windowOf({ gpu: [text] }, true, nowMs)).toThrow('--gpu');
});
