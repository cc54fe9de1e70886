// The parts of an OpenAPI description that the generator and the tests read.

export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
}

export interface Parameter {
  $ref?: string;
  name: string;
  in: string;
  schema: Schema;
}

interface Message {
  content?: Record<string, { schema?: Schema }>;
}

interface OperationObject {
  operationId: string;
  parameters?: Parameter[];
  requestBody?: Message;
  responses: Record<string, Message>;
}

export interface Description {
  paths: Record<string, Record<string, OperationObject | Parameter[]>>;
  components: { schemas: Record<string, Schema>; parameters: Record<string, Parameter> };
}

export interface Route extends OperationObject {
  method: string;
  path: string;
  parameters: Parameter[];
}

/** Lists the routes, each with the parameters of its path too. */
export function routesOf(description: Description): Route[] {
  return Object.entries(description.paths).flatMap(([path, item]) =>
    Object.entries(item).flatMap(([method, operation]) => {
      if (Array.isArray(operation)) return [];
      const parameters = [...(Array.isArray(item.parameters) ? item.parameters : []), ...(operation.parameters ?? [])].map(
        (parameter) => (parameter.$ref ? component(description.components.parameters, parameter.$ref) : parameter),
      );
      return [{ ...operation, method: method.toUpperCase(), path, parameters }];
    }),
  );
}

/** Finds a component by its name, or by a `$ref` to it. */
export function component<T>(components: Record<string, T>, ref: string): T {
  const found = components[ref.slice(ref.lastIndexOf("/") + 1)];
  if (found === undefined) throw new Error(`the description has no ${ref}`);
  return found;
}
