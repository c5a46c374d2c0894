import { dirname, isAbsolute } from 'node:path';
import { XmlElement } from '@rgrove/parse-xml';
import { type Place, Source } from '#config/source';
import { isText } from '#config/translate';
import { Findings } from '#config/validate/findings';
import { type XmlFile, childrenOf, isNamed, isXInclude, parseXmlFile } from '#config/yarn/parse-xml';
import type { ConfigurationFile } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import { readTextFile } from '../files';
import { identityOf, localPathOf, locate, statOf } from './paths';

/** Counts each time that a file is included, so that a few files cannot multiply each other. */
const maxIncludes = 1000;
const maxIncludeDepth = 16;

/** Where a file stands among those that include it. */
interface Inclusion {
  /** Of the outermost file. */
  folder: string;
  isAllocations: boolean;
  /** From the outermost file to this one. */
  chain: string[];
}

export function refuseAt({ file, line }: Place, message: string): never {
  throw new Refusal('invalid', `${file}:${line}: ${message}`);
}

function isInProperty({ parent }: XmlElement): boolean {
  return parent instanceof XmlElement && (isNamed(parent, 'property') || isInProperty(parent));
}

/** Opens the files of one configuration, follows their includes, and keeps account of what it read. */
export class FileReader {
  readonly findings = new Findings();
  /** The path of each file that another one names, by its identity. */
  readonly referredTo = new Map<string, string>();
  /** The identities of those that an include names. */
  readonly included = new Set<string>();
  /** In a joined file, an element's `start` is an index into these. */
  private readonly places: Place[] = [];
  private bytes = 0;
  private includes = 0;

  readText(path: string): ConfigurationFile {
    const file = readTextFile(path, limits.configurationBytes);
    this.bytes += Buffer.byteLength(file.text);
    if (this.bytes > limits.configurationBytes) {
      const message = `With ${path}, the files have ${this.bytes} bytes in all; keep to ${limits.configurationBytes} bytes.`;
      throw new Refusal('invalid', message);
    }
    return file;
  }

  /** Reads a file that Hadoop's name or another file led to. A pipe or a device there might never end. */
  readFound(path: string): ConfigurationFile {
    if (statOf(path)?.isFile() === false) throw new Refusal('invalid', `${path} is not a plain file.`);
    return this.readText(path);
  }

  /** Reads the file that `locate` found for `path`, and says so if it is a stand-in. */
  readLocated(found: string, path: string, place: Place): ConfigurationFile {
    if (isAbsolute(path) && identityOf(found) !== identityOf(path))
      this.findings.warn(place, `${found} is read in place of ${path}.`);
    this.referredTo.set(identityOf(found), found);
    return this.readFound(found);
  }

  /** The file with what it includes in place of its includes. Undefined if not well-formed, which is reported. */
  join(file: ConfigurationFile): XmlFile | undefined {
    const xml = this.parse(file);
    if (!xml) return undefined;
    const isAllocations = isNamed(xml.root, 'allocations');
    const inclusion = { folder: dirname(file.name), isAllocations, chain: [file.name] };
    return { root: this.joinWithin(xml.root, xml, inclusion), placeAt: (index) => this.places[index]! };
  }

  private parse(file: ConfigurationFile): XmlFile | undefined {
    const source = new Source(file);
    return isText(source, this.findings) ? parseXmlFile(source, this.findings) : undefined;
  }

  private joinWithin(element: XmlElement, xml: XmlFile, inclusion: Inclusion): XmlElement {
    element.start = this.places.push(xml.placeAt(element.start)) - 1;
    element.children = element.children.flatMap((child): XmlElement['children'] =>
      child instanceof XmlElement ? this.expand(child, xml, inclusion) : [child],
    );
    return element;
  }

  private expand(element: XmlElement, xml: XmlFile, inclusion: Inclusion): XmlElement[] {
    if (!isXInclude(element, 'include')) return [this.joinWithin(element, xml, inclusion)];
    const place = xml.placeAt(element.start);
    const { href } = element.attributes;
    if (href === undefined) {
      this.findings.warn(place, 'an include without href has no effect.');
      return [];
    }
    if (isInProperty(element))
      refuseAt(place, 'an include inside a <property> gives it no value; include the whole property.');
    if (++this.includes > maxIncludes)
      refuseAt(place, `there are over ${maxIncludes} includes; join some of the files.`);
    if (inclusion.isAllocations)
      this.findings.warn(place, 'this include is followed, though FairScheduler 3.4.1 ignores it.');
    const path =
      localPathOf(href) ??
      refuseAt(
        place,
        `the include ${quote(href)} is a network address, which is not fetched; save that file beside this one, and put its name in href.`,
      );
    const fallback = childrenOf(element).find((child) => isXInclude(child, 'fallback'));
    const found = this.find(path, inclusion, fallback !== undefined);
    if (found) return this.include(found, path, place, inclusion);
    if (!fallback)
      refuseAt(
        place,
        `the included file ${quote(href)} is missing; copy it into ${inclusion.folder}, or give the include an <xi:fallback>.`,
      );
    this.findings.warn(place, `the included file ${quote(href)} is missing, so its fallback counts.`);
    return childrenOf(fallback).flatMap((child) => this.expand(child, xml, inclusion));
  }

  /** Hadoop looks in the configuration folder however deep the include is; XInclude, beside the including file. */
  private find(path: string, inclusion: Inclusion, hasFallback: boolean): string | undefined {
    const { folder, chain, isAllocations } = inclusion;
    const beside = dirname(chain.at(-1)!);
    const folders = isAllocations ? [beside, folder] : hasFallback ? [folder] : [folder, beside];
    const isCandidate = (each: string): boolean => !chain.map(identityOf).includes(identityOf(each));
    return folders.map((each) => locate(path, each, isCandidate)).find(Boolean);
  }

  private include(found: string, path: string, place: Place, outer: Inclusion): XmlElement[] {
    const chain = [...outer.chain, found];
    if (outer.chain.map(identityOf).includes(identityOf(found)))
      refuseAt(place, `the includes make a cycle: ${chain.join(' → ')}; remove one of them.`);
    if (outer.chain.length > maxIncludeDepth)
      refuseAt(place, `includes are nested over ${maxIncludeDepth} deep; join some of the files.`);
    this.included.add(identityOf(found));
    const xml = this.parse(this.readLocated(found, path, place));
    if (!xml) return [];
    const isWrapper = isNamed(xml.root, outer.isAllocations ? 'allocations' : 'configuration');
    const elements = isWrapper ? childrenOf(xml.root) : [xml.root];
    return elements.flatMap((element) => this.expand(element, xml, { ...outer, chain }));
  }
}
