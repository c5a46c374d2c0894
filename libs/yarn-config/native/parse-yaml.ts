import {
  type Alias,
  type CST,
  Composer,
  Lexer,
  type ParsedNode,
  Parser,
  type YAMLParseError,
  isAlias,
  isScalar,
  isSeq,
} from 'yaml';
import { yamlSlips } from '#lib/text-file';
import { limits, quote } from '#lib/wire';
import type { Findings } from '../findings';
import type { Place, Source } from '../source';

/** A value as written, with aliases resolved. Under a key, its place is the key's. */
export type Written = { place: Place; size: number; depth: number } & (
  | { kind: 'scalar'; value: unknown; text: string }
  | { kind: 'list'; items: Written[] }
  | { kind: 'mapping'; entries: Map<string, Written> }
);

/** Values in all, with each alias counted as what it stands for. */
const mostValues = 1_000_000;

class Unreadable extends Error {
  constructor(
    readonly place: Place,
    message: string,
  ) {
    super(message);
  }
}

const tooDeep = `is nested over ${limits.nesting} levels deep; flatten it.`;

/** Stops at the limit while parsing, because composing a document recurses. */
function* tokensOf(source: Source): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(source.text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > limits.nesting) throw new Unreadable(source.placeAt(parser.offset), tooDeep);
  }
  yield* parser.end();
}

function measure(children: Written[], place: Place): Pick<Written, 'place' | 'size' | 'depth'> {
  const size = children.reduce((sum, child) => sum + child.size, 1);
  const depth = children.reduce((most, child) => Math.max(most, child.depth), 0) + 1;
  if (depth > limits.nesting) throw new Unreadable(place, tooDeep);
  if (size > mostValues)
    throw new Unreadable(place, 'is too large once its aliases are expanded; use fewer.');
  return { place, size, depth };
}

/** The library's own conversion loses lines and reorders keys such as `2024`, and both matter here. */
class Conversion {
  private readonly anchors = new Map<string, Written>();

  constructor(
    private readonly source: Source,
    private readonly findings: Findings,
  ) {}

  convert(node: ParsedNode | null, place: Place): Written {
    if (isAlias(node)) {
      const target = this.anchors.get(node.source);
      if (target) return { ...target, place };
      throw new Unreadable(place, `the alias ${quote(node.source)} needs an anchor that ends before it.`);
    }
    const written = this.convertValue(node, place);
    if (node?.anchor) this.anchors.set(node.anchor, written);
    return written;
  }

  private convertValue(node: Exclude<ParsedNode, Alias.Parsed> | null, place: Place): Written {
    if (node === null || isScalar(node)) {
      const text = node?.source ?? '';
      if (text.includes('\0') || !text.isWellFormed()) {
        throw new Unreadable(place, 'an escape gives a NUL character or half a surrogate pair; remove it.');
      }
      // A scalar weighs by its length, or aliases to one long text would multiply the work unseen.
      return {
        kind: 'scalar',
        value: node?.value ?? null,
        text,
        place,
        size: 1 + (text.length >> 4),
        depth: 0,
      };
    }
    if (isSeq(node)) {
      const items = node.items.map((item) => this.convert(item, this.source.placeAt(item.range[0])));
      return { kind: 'list', items, ...measure(items, place) };
    }
    const entries = new Map<string, Written>();
    for (const pair of node.items) {
      const keyPlace = this.source.placeAt(pair.key.range[0]);
      const key = this.convert(pair.key, keyPlace);
      if (key.kind !== 'scalar') throw new Unreadable(keyPlace, 'a key must be plain text.');
      if (entries.has(key.text))
        this.findings.problem(keyPlace, `${quote(key.text)} is given twice; keep one.`);
      entries.set(key.text, this.convert(pair.value, keyPlace));
    }
    const measures = measure([...entries.values()], place);
    return { kind: 'mapping', entries: withMerges(entries), ...measures };
  }
}

/** `<<: *other` brings in the keys that a mapping does not have itself. */
function withMerges(entries: Map<string, Written>): Map<string, Written> {
  const merge = entries.get('<<');
  if (!merge) return entries;
  entries.delete('<<');
  for (const other of merge.kind === 'list' ? merge.items : [merge]) {
    if (other.kind !== 'mapping') throw new Unreadable(merge.place, '<< takes a mapping, or a list of them.');
    for (const [key, value] of other.entries) if (!entries.has(key)) entries.set(key, value);
  }
  return entries;
}

export function isEmpty(written: Written): boolean {
  return written.kind === 'scalar' && written.value === null;
}

function reportSyntax(source: Source, errors: YAMLParseError[], findings: Findings): void {
  for (const { offset, cause } of yamlSlips(source.text)) findings.problem(source.placeAt(offset), cause);
  // Later errors mostly follow from the first ones.
  for (const { pos, message } of errors.slice(0, 3)) {
    findings.problem(source.placeAt(pos[0]), `is not valid YAML: ${message}.`);
  }
}

function parseDocument(source: Source, findings: Findings): Written | undefined {
  // The library's check for repeated keys takes quadratic time.
  const composer = new Composer({ uniqueKeys: false, schema: 'core', merge: false, resolveKnownTags: false });
  let found: Written | undefined;
  for (const document of composer.compose(tokensOf(source), true, source.text.length)) {
    if (document.errors.length > 0) {
      reportSyntax(source, document.errors, findings);
      return undefined;
    }
    const place = source.placeAt(document.contents?.range[0] ?? 0);
    const written = new Conversion(source, findings).convert(document.contents, place);
    if (isEmpty(written)) continue;
    if (found) throw new Unreadable(place, 'starts a second YAML document; put all settings in one.');
    found = written;
  }
  // A file that was cut to nothing must not quietly reset a cluster.
  if (!found)
    throw new Unreadable(source.placeAt(0), 'is empty; write {} to ask for the built-in configuration.');
  return found;
}

/** The one document of a YAML file, or nothing if it cannot be read. */
export function parseYaml(source: Source, findings: Findings): Written | undefined {
  try {
    return parseDocument(source, findings);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    findings.problem(error.place, error.message);
    return undefined;
  }
}
