// A user's program. The check compiles and runs it twice: as an ES module, and as CommonJS.
import { type AppView, Refusal, connect } from 'allot-scheduler';

async function main(): Promise<void> {
  const client = await connect();
  const { app } = await client.call('app.submit', { tasks: [{ command: ['true'] }] });
  let last: AppView = app;
  for await (const change of client.follow(app.id)) last = change.app;

  // Types that failed to resolve would be `any`, and allow these two.
  // @ts-expect-error An id is text.
  app.id satisfies number;
  // @ts-expect-error A count is a number.
  const refusal = await client.call('app.submit', { tasks: [{ count: 'two' }] }).catch((error) => error);

  console.log(last.state, refusal instanceof Refusal && refusal.code);
  await client.close();
}

void main();
