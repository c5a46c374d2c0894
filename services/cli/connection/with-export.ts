import { type ExportEnd, commitsIn, endText } from '#audit/offline/checked-export';
import { ExportHistory } from '#audit/offline/export-history';
import type { AuditCall } from '#contracts';
import { note } from '../terminal/output';
import { Progress } from '../terminal/progress';
import type { Source } from './with-source';

export function noteEnd(end: ExportEnd): void {
  note(`The export reaches through ${endText(end)}.`);
}

function sourceOf(history: ExportHistory, progress: Progress): Source {
  async function call(name: AuditCall, body: object = {}): Promise<{ next?: string }> {
    const reply = await history.ask(name, body).finally(() => progress.clear());
    // As JSON, like a reply that was sent: it shares nothing with a state that the next question moves.
    return JSON.parse(JSON.stringify({ ...reply, export: history.end })) as { next?: string };
  }
  async function* pages(name: AuditCall, body: object = {}): AsyncGenerator<object, void> {
    for (let from = {}; ;) {
      const page = await call(name, { ...body, ...from });
      yield page;
      if (page.next === undefined) return;
      from = { cursor: page.next };
    }
  }
  return { call, pages, export: history } as unknown as Source;
}

export async function withExport(
  file: string,
  json: boolean | undefined,
  use: (source: Source) => Promise<void>,
): Promise<void> {
  const progress = new Progress();
  const history = await ExportHistory.open(commitsIn(file), (line) => progress.tell(line)).finally(() =>
    progress.clear(),
  );
  try {
    if (!json) noteEnd(history.end);
    await use(sourceOf(history, progress));
  } finally {
    history.close();
  }
}
