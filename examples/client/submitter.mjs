// Runs a command as an app, and waits for its end.
//   node examples/client/submitter.mjs COMMAND...
import { connect } from 'allot-scheduler';

const client = await connect();
try {
  let { app } = await client.call('app.submit', { tasks: [{ command: process.argv.slice(2) }] });
  for await (const change of client.follow(app.id)) app = change.app;
  console.log(app.id, app.state);
  process.exitCode = app.state === 'succeeded' ? 0 : 1;
} finally {
  await client.close();
}
