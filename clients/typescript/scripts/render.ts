// Turns the server's description into the files of src/generated.
import openapiTS, { astToString } from "openapi-typescript";
import ts from "typescript";
import { component, routesOf, type Description, type Schema } from "./description.js";

export const generatedFolder = new URL("../../src/generated/", import.meta.url);

const header = '// Code generated from /openapi.json by "npm run generate". DO NOT EDIT.\n\n';

/** Gives each file's text by its name. */
export async function render(description: Description): Promise<Record<string, string>> {
  const adapted = structuredClone(description);
  const { schemas } = adapted.components;
  // The client encodes typed arrays itself, so a vector has two more forms than JSON gives it.
  component(schemas, "Vector").anyOf?.push({ type: "string", format: "Float32Array" }, { type: "string", format: "Float64Array" });
  schemas.Filter = filterForms(component(schemas, "Filter"));
  // The generator makes `unknown` of a schema that requires one key or another. The server still checks that rule.
  for (const schema of Object.values(schemas)) {
    if (schema.anyOf?.every((form) => Object.keys(form).join() === "required")) delete schema.anyOf;
  }

  const types = await openapiTS(JSON.stringify(adapted), {
    // A key that has a default may still be left out of a request.
    defaultNonNullable: false,
    emptyObjectsUnknown: true,
    silent: true,
    transform: ({ format }) => (format?.endsWith("Array") ? ts.factory.createTypeReferenceNode(format) : undefined),
  });
  const rows = routesOf(description).map(({ operationId, method, path }) => `  ${operationId}: { method: "${method}", path: "${path}" },\n`);
  return {
    "openapi.ts": header + astToString(types),
    "routes.ts": `${header}export const routes = {\n${rows.join("")}} as const;\n`,
  };
}

/**
 * TypeScript holds named keys to the index signature too, so it would refuse every `$and`, `$or` and `$not`.
 * A filter therefore becomes a union, in which only the forms with such a key have a wider signature.
 */
function filterForms({ properties = {}, additionalProperties }: Schema): Schema {
  const wider = { anyOf: [additionalProperties as Schema, ...Object.values(properties)] };
  const logical = Object.keys(properties).map((key) => ({ type: "object", properties, required: [key], additionalProperties: wider }));
  return { anyOf: [{ type: "object", additionalProperties }, ...logical, { type: "null" }] };
}
