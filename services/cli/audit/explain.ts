import { type Chapter, type Request, storyKinds } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import { type SourceOptions, withSource } from '../connection/with-source';
import { show } from '../terminal/output';

function subjectOf(kind: string, name: string): Request<'audit.explain'> {
  if (!storyKinds.some((known) => known === kind))
    throw new Refusal('invalid', `${quote(kind)} has no story; the kinds are ${storyKinds.join(', ')}.`);
  if (kind === 'event') {
    if (/^\d+$/.test(name)) return { event: Number(name) };
    throw new Refusal('invalid', `event: ${quote(name)} is no position; "allot audit log" lists them.`);
  }
  if (kind !== 'version') return { [kind]: name };
  if (/^v?\d+$/i.test(name)) return { version: Number(name.replace(/^v/i, '')) };
  throw new Refusal('invalid', `version: ${quote(name)} is no number; "allot config history" lists them.`);
}

function linesOf({ title, sentences }: Chapter, place: number): string[] {
  const width = String(sentences.at(-1)?.seq).length;
  const lines = sentences.map(({ seq, at, text }) => `  ${String(seq).padStart(width)}  ${at}  ${text}`);
  return [...(place > 0 ? [''] : []), title, ...lines];
}

export function showStory(first: string, name: string | undefined, options: SourceOptions): Promise<void> {
  const subject = name === undefined ? { name: first } : subjectOf(first.toLowerCase(), name);
  return withSource(options, async (client) => {
    const reply = await client.call('audit.explain', subject);
    show(reply, options, () => reply.chapters.flatMap(linesOf));
  });
}
