// Prints the end of each of the user's apps, and keeps its place in a file.
//   node examples/client/consumer.mjs CURSOR_FILE
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { connect } from 'allot-scheduler';

const file = process.argv[2] ?? 'cursor.json';
const stored = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};

function store(cursor) {
  // A crash leaves the old cursor or the new one, never half of one.
  writeFileSync(`${file}.new`, JSON.stringify(cursor), { flush: true });
  renameSync(`${file}.new`, file);
}

const client = await connect();
for await (const event of client.events({ ...stored, types: ['app.ended'], onCursor: store })) {
  console.log(event.app, event.state);
}
