import { type XmlElement, XmlText } from '@rgrove/parse-xml';
import { type Place, originMark } from '../source';
import { type XmlFile, childrenOf } from './parse-xml';
import type { Property } from './properties';

const asEntity = (character: string): string => `&#${character.charCodeAt(0)};`;

/** Writes XML in which each element keeps the file and line that it came from, so that messages name those. */
class XmlWriter {
  text = '';
  private place: Place | undefined;

  /** `markup` must have no line break. */
  write(markup: string, place = this.place!): void {
    const linesAhead = place.file === this.place?.file ? place.line - this.place.line : -1;
    this.text += (linesAhead < 0 ? originMark(place) : '\n'.repeat(linesAhead)) + markup;
    this.place = place;
  }

  writeText(text: string): void {
    this.text += text.replace(/[&<>\r]/g, asEntity);
    this.place = { ...this.place!, line: this.place!.line + text.split('\n').length - 1 };
  }
}

/** A `<configuration>` file with these properties and nothing else. */
export function writeProperties(start: Place, properties: Property[]): string {
  const writer = new XmlWriter();
  writer.write('<configuration>', start);
  for (const { name, value, final, place } of properties) {
    writer.write('<property><name>', place);
    writer.writeText(name);
    writer.write('</name><value>');
    writer.writeText(value);
    writer.write(`</value>${final ? '<final>true</final>' : ''}</property>`);
  }
  writer.write('</configuration>');
  return writer.text;
}

/** The elements of a file, without its comments. */
export function writeElements({ root, placeAt }: XmlFile): string {
  const writer = new XmlWriter();
  const write = (element: XmlElement): void => {
    const attributes = Object.entries(element.attributes).map(
      ([name, value]) => ` ${name}="${value.replace(/[&<>"\t\n\r]/g, asEntity)}"`,
    );
    writer.write(`<${element.name}${attributes.join('')}>`, placeAt(element.start));
    const text = element.children.map((child) => (child instanceof XmlText ? child.text : '')).join('');
    const children = childrenOf(element);
    writer.writeText(children.length > 0 ? text.trim() : text);
    children.forEach(write);
    writer.write(`</${element.name}>`);
  };
  write(root);
  return writer.text;
}
