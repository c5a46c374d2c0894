import { type Configuration, type ConfigurationFile, type SourceKind, checkStorable } from '#contracts';
import { type Finding, Refusal, limits } from '#contracts/wire';
import { complete } from './complete';
import { type ConfigurationDraft, emptyDraft, mergeDrafts } from './draft';
import { readNative } from './native/read-native';
import { Source } from './source';
import { Findings } from './validate/findings';
import { inHadoopOrder } from './yarn/file-order';
import { type XmlFile, isNamed, isXml, parseXmlFile } from './yarn/parse-xml';
import { Properties, capacityPrefix } from './yarn/properties';
import { readHadoop } from './yarn/read-hadoop';
import { readProperties } from './yarn/read-properties';

export interface Translation {
  config: Configuration;
  /** Each kind of file that was given, once. */
  sources: SourceKind[];
  warnings: string[];
  /** The warnings again, apart from their places. */
  findings: Finding[];
}

function checkSize(files: ConfigurationFile[]): void {
  const bytes = files.reduce((sum, file) => sum + Buffer.byteLength(file.text), 0);
  if (files.length > limits.configurationFiles || bytes > limits.configurationBytes) {
    const bounds = `${limits.configurationFiles} files and ${limits.configurationBytes} bytes`;
    throw new Refusal('invalid', `${files.length} files have ${bytes} bytes in all; keep to ${bounds}.`);
  }
}

export function isText(source: Source, findings: Findings): boolean {
  const offset = source.text.search(/\0|\p{Surrogate}/u);
  if (offset < 0) return true;
  findings.problem(
    source.placeAt(offset),
    'holds a NUL character or half a surrogate pair; save the file as UTF-8 text.',
  );
  return false;
}

/** Bytes that are not UTF-8 arrive as U+FFFD. In a comment they do no harm; a value would never match. */
function checkLetters(files: ConfigurationFile[], config: Configuration, findings: Findings): void {
  const damaged = files.filter(({ text }) => text.includes('\uFFFD'));
  if (damaged.length === 0 || !JSON.stringify(config).includes('\uFFFD')) return;
  for (const source of damaged.map((file) => new Source(file)))
    findings.problem(
      source.placeAt(source.text.indexOf('\uFFFD')),
      'has letters that are not in UTF-8; save the file as UTF-8.',
    );
}

/**
 * Turns native YAML, YARN's XML files, or both into the native model. Refuses with all problems at once.
 * Services call this on requests, so it opens nothing that the files name, and reads no environment.
 */
export function translate(files: ConfigurationFile[]): Translation {
  checkSize(files);
  const findings = new Findings();
  const properties = new Properties(findings);
  const kinds = new Set<SourceKind>();
  let native: ConfigurationDraft | undefined;
  let allocations: XmlFile | undefined;

  for (const file of inHadoopOrder(files)) {
    const source = new Source(file);
    if (!isText(source, findings)) continue;
    if (isXml(source.text)) {
      const xml = parseXmlFile(source, findings);
      if (xml && isNamed(xml.root, 'allocations')) {
        if (allocations)
          findings.problem(source.placeAt(0), 'is a second allocation file; put all queues in one.');
        allocations ??= xml;
        kinds.add('fair-scheduler');
      } else if (xml) {
        const written = readProperties(xml, findings);
        for (const property of written) properties.add(property);
        kinds.add(
          written.some(({ name }) => name.startsWith(capacityPrefix)) ? 'capacity-scheduler' : 'site',
        );
      }
    } else if (native) {
      findings.problem(source.placeAt(0), 'is a second YAML file; put all native settings in one.');
    } else {
      native = readNative(source, findings);
      kinds.add('native');
    }
  }

  const hadoop = [...kinds].some((kind) => kind !== 'native');
  const base = hadoop ? readHadoop(properties, allocations, findings) : emptyDraft();
  const config = complete(native ? mergeDrafts(base, native) : base, findings);
  checkLetters(files, config, findings);
  const warnings = findings.conclude();
  checkStorable(config);
  return { config, sources: [...kinds].sort(), warnings, findings: findings.list() };
}
