import type { Random } from '../random';

export const queueNames = [
  ...[
    'data science',
    'R&D',
    'données',
    '研究',
    'a+b',
    'a/b',
    'team:ml',
    'ml@corp',
    'x=1',
    '50%',
    '$ops',
    '#1',
  ],
  ...['(old)', "o'neil", '2024', 'null', '__proto__', 'Mixed_Case-1', 'a.b', '<<', 'a\tb'],
];

export const escaped = (text: string): string =>
  text.replace(/[&<>"\t]/g, (character) => `&#${character.charCodeAt(0)};`);

function ofNumber(text: string): string[] {
  const number = Number(text);
  const hex = `${number < 0 ? '-' : ''}0x${Math.abs(number).toString(16)}`;
  return [
    ...[`+${text}`, `0${text}`, `${text}f`, `${text}D`, `${text}L`, `${text}%`, `${text}e0`, `${number}.`],
    ...[number.toExponential().toUpperCase(), number.toFixed(1), number.toFixed(1).replace('.', ',')],
    ...[hex, hex.toUpperCase(), `${hex}p0`, `-${text}`, '0', 'NaN', 'Infinity', '2147483648'],
  ];
}

function ofList(text: string): string[] {
  const joined = [', ', ',\n    ', ',,', ' , '].map((comma) => text.replaceAll(',', comma));
  return [...joined, `${text},`, `,${text}`, `${text},\n  `, `${text},${text.split(',')[0]}`];
}

function ofResources(text: string): string[] {
  return [
    ...[
      text.replaceAll(' ', ''),
      text.replaceAll('=', ' = '),
      text.replaceAll(',', ' '),
      text.replace('memory=', 'memory-mb='),
    ],
    ...['$&.0', '$&.5', '+$&', '$&Mi', '$&Gi', '$&G', '$&m', '$& '].map((form) => text.replace(/\d+/, form)),
  ];
}

/** Another way to write a value, which may or may not mean the same to Hadoop. */
export function respelt(random: Random, written: string): string {
  const text = written.trim();
  if (random.chance(20))
    return random.pick([` ${text}`, `${text} `, `\n    ${text}\n  `, `\t${text}`, ' ', '']);
  if (/^-?[\d.]+$/.test(text)) return random.pick(ofNumber(text));
  if (/^[\d.]+w$/.test(text))
    return random.pick([`${respelt(random, text.slice(0, -1))}w`, text.toUpperCase()]);
  const cases = [text.toUpperCase(), text.toLowerCase()];
  if (/^(true|false)$/i.test(text)) return random.pick([...cases, 'yes', 'no', '1', '0', 'ture', 'flase']);
  const resources = /\d\s*(mb|%)|=\d/i.test(text) ? ofResources(text) : [];
  return random.pick([
    ...cases,
    ...(random.chance(30) || text.includes(',') ? ofList(text) : []),
    ...resources,
  ]);
}
