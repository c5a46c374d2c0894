import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { XmlElement, parseXml } from '@rgrove/parse-xml';
import { decodeFile } from '#config/text-file/decode-file';
import { capacityPrefix } from '#config/yarn/properties';
import { Random } from '../random';
import { RandomAllocations } from '../random-allocations';
import { RandomQueues } from '../random-queues';

/** CapacityScheduler's properties without their prefix, or the text of an allocation file. */
export type Original = { name: string } & ({ properties: Map<string, string> } | { allocations: string });

/** A larger file would take most of a run's time. */
const maxBytes = 100_000;

function propertiesIn(text: string): Map<string, string> {
  const childrenOf = ({ children }: XmlElement): XmlElement[] =>
    children.filter((child) => child instanceof XmlElement);
  const properties = new Map<string, string>();
  for (const property of childrenOf(parseXml(text.trimStart()).root!)) {
    const [name = '', value = ''] = ['name', 'value'].map(
      (part) => childrenOf(property).find((child) => child.name === part)?.text,
    );
    if (name.trim().startsWith(capacityPrefix))
      properties.set(name.trim().slice(capacityPrefix.length), value);
  }
  return properties;
}

function generated(seed: number): Original {
  const [name, random] = [`generated ${seed}`, new Random(`original ${seed}`)];
  if (seed % 3 === 0) return { name, allocations: new RandomAllocations(random, [65_536, 64]).text };
  const { properties } = new RandomQueues(random, seed % 2 ? ['gpu'] : [], () => [65_536, 64]);
  return {
    name,
    properties: new Map(Object.entries(properties).map(([key, value]) => [key, String(value)])),
  };
}

/** The capacity-scheduler and allocation files of a folder or, without one, generated files. */
export function originalsIn(folder: string | undefined): Original[] {
  if (!folder) return Array.from({ length: 30 }, (_, seed) => generated(seed));
  const originals = readdirSync(folder)
    .filter((name) => /\.xml$/i.test(name))
    .sort()
    .flatMap((name): Original[] => {
      const bytes = readFileSync(join(folder, name));
      if (bytes.length > maxBytes) {
        console.log(`${name} is left out, as it has over ${maxBytes} bytes`);
        return [];
      }
      const text = decodeFile(bytes).replace(/<!--.*?-->|<\?xml .*?\?>/gs, '');
      if (text.includes('<allocations')) return [{ name, allocations: text }];
      return text.includes(capacityPrefix) ? [{ name, properties: propertiesIn(text) }] : [];
    });
  if (originals.length === 0)
    throw new Error(`${folder} has no .xml file with yarn.scheduler.capacity properties or <allocations>.`);
  return originals;
}
