import { type Event, eventTypes } from '#contracts';
import { limits } from '#contracts/wire';
import { Cluster } from '#core/cluster/cluster';
import { eventView, fitted } from '#core/views/audience';
import { noticeOf, publishNotices } from './notices';

const stamp = { seq: 1, at: '1970-01-01T00:00:00.000Z', writer: 'scheduler' };
const submitted = (name: string) => ({ type: 'app.submitted', by: 'ann', app: 'job', name, tasks: [] });

function published(event: object, maxPayload = 1024 * 1024) {
  const notice = noticeOf(new Cluster(), event as Event, JSON.stringify(event), 'scheduler');
  const texts: string[] = [];
  const bus = { maxPayload, publish: (_: string, text: string) => texts.push(text) };
  publishNotices(bus as any, notice ? [notice] : [], 0);
  return texts;
}

test('every type has two parts, on which the permissions of users with dots rest', () => {
  expect(eventTypes.filter((type) => !/^[a-z]+\.[a-z-]+$/.test(type))).toEqual([]);
});

test.each([
  ['an ordinary event', submitted('"}\\ é\n'), false],
  ['one with a user of its own', { type: 'app.erased', by: 'admin', app: 'job', user: 'ann' }, false],
  ['one just within a page', submitted('x'.repeat(limits.pageBytes - 200)), false],
  ['one with fewer characters than a page, but more bytes', submitted('€'.repeat(300_000)), true],
])('%s has the text that event.read gives', (_, event, shortened) => {
  const [text] = published(event);
  expect(text).toBe(JSON.stringify(fitted(eventView({ ...stamp, ...event } as any, 'ann', false))));
  expect('shortened' in JSON.parse(text!)).toBe(shortened);
});

test('a server that takes only small messages gets the event without its largest fields', () => {
  const [text] = published({ ...submitted('€'.repeat(400)), tags: ['kept'] }, 1000);
  const { name: _name, ...rest } = submitted('');
  expect(JSON.parse(text!)).toEqual({ ...stamp, ...rest, tags: ['kept'], user: 'ann', shortened: true });
});

test('a queue does not tell everybody whose submission created it', () => {
  const [text] = published({ type: 'queue.created', by: 'ann', queue: 'root.lab', leaf: true });
  expect(JSON.parse(text!)).toEqual({ ...stamp, type: 'queue.created', queue: 'root.lab', leaf: true });
});

test('an event whose owner is not known goes to nobody', () => {
  expect(published({ type: 'app.ended', app: 'gone', state: 'killed', by: 'admin' })).toEqual([]);
});
