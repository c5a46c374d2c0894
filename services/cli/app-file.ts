import { type Document, isMap, isPair, isScalar, parseAllDocuments, visit } from 'yaml';
import type { Request } from '#lib/client';
import { yamlSlips } from '#lib/text-file';
import { Refusal, limits } from '#lib/wire';
import { readTextFile } from './config-files';

const textFields = new Set<unknown>([
  'id',
  'name',
  'queue',
  'reservation',
  'tags',
  'command',
  'env',
  'partition',
  'attributes',
  'avoid',
  'nodes',
  'racks',
]);

/** In `[sleep, 5]` or `VERSION: 3.10` people mean the text that they typed, not YAML's number. */
function keepTextAsTyped(document: Document): void {
  visit(document, {
    Scalar(_, node, path) {
      const keys = path.filter(isPair).map(({ key }) => (isScalar(key) ? key.value : undefined));
      const field = keys[0] === 'tasks' || keys[0] === 'master' ? keys[1] : keys[0];
      const isAbsent = node.value === null && field !== 'command';
      if (textFields.has(field) && !isAbsent && typeof node.value !== 'string') node.value = node.source;
    },
  });
}

function lineAt(text: string, offset: number): string {
  return `line ${text.slice(0, offset).split('\n').length}`;
}

function slipsIn(text: string): string[] {
  return yamlSlips(text).map(({ offset, cause }) => `${lineAt(text, offset)} ${cause}`);
}

export function readAppFile(name: string): Request<'app.submit'> {
  return readRequestFile(name, 'app', 'tasks: [{command: [echo, hello]}]');
}

/** Reads a request from YAML or JSON. The scheduler checks its fields. */
export function readRequestFile(name: string, noun: 'app' | 'reservation', example: string): object {
  const text = readTextFile(name, limits.requestBytes).text.replace(/\r\n?/g, '\n');
  const refuse = (problem: string): Refusal => new Refusal('invalid', `${name}: ${problem}`);
  if (text.includes('\0')) throw refuse('is binary, or UTF-16 with no byte order mark; save it as UTF-8.');
  const documents = parseAllDocuments(text, { merge: true, logLevel: 'silent' });
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error)
    throw refuse([...slipsIn(text), `Not valid YAML or JSON: ${error.message.trimEnd()}`].join('\n'));
  const filled = documents.filter(
    ({ contents }) => contents && !(isScalar(contents) && contents.value === null),
  );
  if (filled.length > 1) throw refuse(`holds several YAML documents; put one ${noun} in each file.`);
  const [document] = filled;
  if (!document || !isMap(document.contents))
    throw refuse(`must hold the fields of ${noun === 'app' ? 'an' : 'a'} ${noun}, such as "${example}".`);
  // A command must not run with other letters than were typed. In a comment they do no harm.
  visit(document, {
    Scalar(_, { range }) {
      const [start, end] = range!;
      if (text.slice(start, end).includes('\uFFFD'))
        throw refuse(`${lineAt(text, start)} has a character that is not UTF-8; save the file as UTF-8.`);
    },
  });
  keepTextAsTyped(document);
  try {
    return document.toJS() as object;
  } catch (cause) {
    throw refuse((cause as Error).message);
  }
}
