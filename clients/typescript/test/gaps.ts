// Finds what a description has and the client's declarations lack.
import type ts from "typescript";
import { component, routesOf, type Description, type Route, type Schema } from "../scripts/description.js";
import { checker, exportedType } from "./declarations.js";

/** These serve nodes, assistants and the web page. They have no method, and are reached through `Client.send`. */
export const sentOnly = new Set(["searchStep", "nodeState", "mcp", "mcpStream", "toPage", "page", "pageFile"]);

export function isScoped(route: Route): boolean {
  return route.path.includes("{scope}");
}

/** Lists the missing routes, parameters, keys and enumerated values, of requests, answers and errors. */
export function gaps(description: Description): string[] {
  const found: string[] = [];

  // The types are all the forms that a value may take. A key is there if any of them has it.
  function compare(path: string, schema: Schema | undefined, types: ts.Type[], within: string[] = []): void {
    if (schema === undefined) return;
    if (schema.$ref) {
      if (within.includes(schema.$ref)) return;
      compare(path, component(description.components.schemas, schema.$ref), types, [...within, schema.$ref]);
    }
    const forms = [...new Set(types.flatMap((type) => (type.isUnion() ? type.types : [type])))];
    for (const form of [schema.anyOf, schema.oneOf, schema.allOf].flat()) compare(path, form, forms, within);
    for (const value of schema.enum ?? []) {
      if (typeof value === "string" && !forms.some((form) => form.isStringLiteral() && form.value === value)) found.push(`${path} = ${value}`);
    }
    for (const [key, property] of Object.entries(schema.properties ?? {})) {
      const keyTypes = forms.flatMap((form) => checker.getPropertyOfType(form, key) ?? []).map((symbol) => checker.getTypeOfSymbol(symbol));
      if (keyTypes.length === 0) found.push(`${path}.${key}`);
      else compare(`${path}.${key}`, property, keyTypes, within);
    }
    compare(`${path}[]`, schema.items, forms.flatMap((form) => form.getNumberIndexType() ?? []), within);
    if (typeof schema.additionalProperties === "object") {
      compare(`${path}.*`, schema.additionalProperties, forms.flatMap((form) => form.getStringIndexType() ?? []), within);
    }
  }

  for (const route of routesOf(description)) {
    const id = route.operationId;
    if (sentOnly.has(id)) continue;
    const method = exportedType(isScoped(route) ? "Scope" : "Client").getProperty(id);
    const signature = method && checker.getTypeOfSymbol(method).getCallSignatures()[0];
    if (!signature) {
      found.push(`${route.method} ${route.path}`);
      continue;
    }
    const input = signature.parameters.slice(0, 1).map((parameter) => checker.getTypeOfSymbol(parameter));
    const parameters = route.parameters.filter(({ name }) => !(isScoped(route) && (name === "scope" || name === "ref")));
    compare(`${id} parameters`, { properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])) }, input);
    compare(`${id} body`, route.requestBody?.content?.["application/json"]?.schema, input);
    const answer = checker.getAwaitedType(signature.getReturnType());
    compare(`${id} answer`, route.responses["200"]?.content?.["application/json"]?.schema, answer ? [answer] : []);
  }
  compare("error", description.components.schemas.Error, [exportedType("ErrorBody")]);
  return [...new Set(found)];
}
