// A program as a user would write it: it notes each event in one file, and keeps its cursor in another.
import { appendFileSync, existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, type EventCursor, connect } from '#client';

const [cursorFile, seenFile] = process.argv.slice(2) as [string, string];

function store(cursor: EventCursor): void {
  writeFileSync(`${cursorFile}.new`, JSON.stringify(cursor));
  renameSync(`${cursorFile}.new`, cursorFile);
}

async function main(): Promise<void> {
  let client: Client | undefined;
  // It may be started while NATS is down.
  while (!(client = await connect().catch(() => undefined))) await sleep(200);
  const cursor = existsSync(cursorFile)
    ? (JSON.parse(readFileSync(cursorFile, 'utf8')) as EventCursor)
    : { after: 0 };
  for await (const { seq } of client.events({ ...cursor, onCursor: store }))
    appendFileSync(seenFile, `${seq}\n`);
}

void main();
