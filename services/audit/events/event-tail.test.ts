import { EventTail } from './event-tail';

const reader = (user: string, hearsAll = false) => ({ user, hearsAll, limit: 1000 });

test('a full tail drops its oldest events, and gives no page that would lack one', () => {
  const tail = new EventTail(10, 2000);
  for (let seq = 11; seq <= 100; seq++) {
    const owner = seq % 2 ? 'ann' : 'bob';
    const text = JSON.stringify({ type: 'app.resumed', cause: 1, app: owner });
    tail.add({ seq, atMs: 0, writer: 'scheduler', type: 'app.resumed', text, owner, to: 'owner' });
  }
  const seqsOf = (...asked: Parameters<EventTail['page']>) =>
    tail.page(...asked)?.events.map(({ seq }) => seq);
  expect(seqsOf(reader('ann'), 91)).toEqual([93, 95, 97, 99]);
  expect(seqsOf(reader('cy', true), 91)).toEqual([92, 93, 94, 95, 96, 97, 98, 99, 100]);
  expect(tail.page(reader('cy'), 91)).toEqual({ events: [], seq: 100 });
  expect(seqsOf(reader('bob'), 90)).toBeUndefined();
});
