import { join } from 'node:path';
import {
  type CompletedConfig,
  DEFAULT_CONFIG,
  ObjectType,
  SchemaGenerator,
  type SubNodeParser,
  createFormatter,
  createParser,
  createProgram,
} from 'ts-json-schema-generator';
import ts from 'typescript';
import { allotEventSchema } from './allot-event';

export type Schema = Record<string, unknown>;

/** A reply may hold a body for `app.submit`. Its type comes from zod, which the generator cannot follow. */
const appSpecParser: SubNodeParser = {
  supportsNode: (node) => ts.isTypeReferenceNode(node) && node.pos >= 0 && node.getText() === 'AppSpec',
  createType: () => new ObjectType('AppSpec', [], [], true),
};

/** JSON Schemas of what exists only as TypeScript types: events and replies. */
export class TypeSchemas {
  /** The named types met so far, which the schemas refer to as `#/components/schemas/NAME`. */
  readonly components: Record<string, Schema> = {};
  private readonly program: ts.Program;
  private readonly generator: SchemaGenerator;

  constructor(root: string) {
    const config: CompletedConfig = {
      ...DEFAULT_CONFIG,
      path: join(root, 'libs/contracts/**/!(*.test).ts'),
      tsconfig: join(root, 'tsconfig.build.json'),
      skipTypeCheck: true,
      topRef: false,
      // Objects stay open, since later versions add fields.
      additionalProperties: true,
    };
    this.program = createProgram(config);
    this.generator = new SchemaGenerator(
      this.program,
      createParser(this.program, config, (parser) => parser.addNodeParser(appSpecParser)),
      createFormatter(config),
      config,
    );
  }

  /** An exported type. */
  named(name: string): Schema {
    this.components[name] = this.adopt(this.generator.createSchema(name));
    return { $ref: `#/components/schemas/${name}` };
  }

  /** The type that a call's declaration gives to `replyOf`. */
  replyOf(call: string): Schema {
    const isReply = (node: ts.Node): node is ts.CallExpression =>
      ts.isCallExpression(node) &&
      node.expression.getText() === 'replyOf' &&
      (node.parent.parent.parent as ts.PropertyAssignment).name.getText() === `'${call}'`;
    const find = (node: ts.Node): ts.TypeNode | undefined =>
      isReply(node) ? node.typeArguments?.[0] : node.forEachChild(find);
    const files = this.program
      .getSourceFiles()
      .filter(({ fileName }) => fileName.includes('/libs/contracts/calls/'));
    const [type] = files.flatMap((file) => find(file) ?? []);
    if (!type) throw new Error(`The declaration of ${call} gives no type to replyOf.`);
    return this.adopt(this.generator.createSchemaFromNodes([type]));
  }

  private adopt(generated: object): Schema {
    const text = JSON.stringify(generated).replaceAll('"#/definitions/', '"#/components/schemas/');
    const { $schema, definitions, ...schema } = JSON.parse(text) as Schema;
    Object.assign(this.components, definitions);
    if ((definitions as Schema | undefined)?.AllotEvent)
      this.components.AllotEvent = allotEventSchema(this.named('Event'), this.components.QueueCreated!);
    return schema;
  }
}
