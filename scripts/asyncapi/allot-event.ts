import type { Schema } from './type-schemas';

const text = { type: 'string' };

/** The type `AllotEvent`, from the schemas of stored events. The generator gets its conditional types wrong. */
export function allotEventSchema(event: Schema, queueCreated: Schema): Schema {
  const required = (queueCreated.required as string[]).filter((field) => field !== 'by');
  const shortened = { type: 'object', properties: { type: text }, required: ['type', 'shortened'] };
  const stamp = {
    type: 'object',
    properties: {
      seq: { type: 'number' },
      at: text,
      writer: text,
      user: { ...text, description: 'The owner of the app or reservation that it is about.' },
      shortened: { type: 'boolean', const: true, description: 'Its large fields are left out.' },
    },
    required: ['seq', 'at', 'writer'],
  };
  return { allOf: [stamp, { anyOf: [event, { ...queueCreated, required }, shortened] }] };
}
