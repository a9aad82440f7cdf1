// Reads one resource a line, and prints one line for each fault.
import { createInterface } from "node:readline";
import { indexStructureDefinitionBundle, validateResource } from "@medplum/core";
import { readJson } from "@medplum/definitions";

const load = (name) => readJson(`fhir/r4/${name}.json`);
const resourcesIn = (bundles) => bundles.flatMap((bundle) => bundle.entry.map((entry) => entry.resource));

const profiles = ["profiles-types", "profiles-resources"].map(load);
profiles.forEach((bundle) => indexStructureDefinitionBundle(bundle));
const terminology = new Map(resourcesIn(["valuesets", "v3-codesystems"].map(load)).map((one) => [one.url, one]));

// Medplum does not check bindings, so they are checked here against its copy of the definitions.
const elements = new Map();
for (const definition of resourcesIn(profiles)) {
  if (definition.resourceType !== "StructureDefinition" || definition.derivation === "constraint") continue;
  for (const element of definition.snapshot.element) {
    for (const { code } of element.type ?? [{ code: element.contentReference?.slice(1) ?? "" }]) {
      const path = element.path.replace("[x]", code.charAt(0).toUpperCase() + code.slice(1));
      const type = ["BackboneElement", "Element"].includes(code) ? element.path : code;
      elements.set(path, { type, binding: element.binding });
    }
  }
}

const flatten = (concepts = []) => concepts.flatMap((concept) => [concept.code, ...flatten(concept.concept)]);

// Gives null for a value set that is not a list, such as that of all MIME types.
function expand(url) {
  const codes = [];
  const includes = terminology.get(url.split("|")[0])?.compose?.include;
  if (!includes) return null;
  for (const { system, concept, valueSet } of includes) {
    const listed = concept ?? terminology.get(system)?.concept;
    const parts = valueSet ? valueSet.map(expand) : [listed && flatten(listed).map((code) => ({ system, code }))];
    if (parts.some((part) => !part)) return null;
    codes.push(...parts.flat());
  }
  return codes;
}

const expansions = new Map();

function isBound(value, type, url) {
  if (!expansions.has(url)) expansions.set(url, expand(url));
  const allowed = expansions.get(url);
  if (!allowed) return true;
  if (type === "code") return allowed.some(({ code }) => code === value);
  const codings = type === "Coding" ? [value] : (value.coding ?? []);
  return codings.some((coding) => allowed.some(({ system, code }) => system === coding.system && code === coding.code));
}

function* bindingFaults(node, type, where) {
  for (const [key, child] of Object.entries(node)) {
    const element = elements.get(`${type}.${key}`);
    for (const value of element ? [child].flat().filter((one) => one !== null) : []) {
      const { strength, valueSet } = element.binding ?? {};
      if (strength === "required" && valueSet && !isBound(value, element.type, valueSet)) {
        yield `${where}.${key}: ${JSON.stringify(value)} is not in ${valueSet}`;
      }
      if (typeof value === "object") yield* bindingFaults(value, value.resourceType ?? element.type, `${where}.${key}`);
    }
  }
}

function medplumFaults(resource) {
  try {
    validateResource(resource);
    return [];
  } catch (error) {
    const issues = error.outcome?.issue.filter((issue) => issue.severity !== "warning");
    return issues?.map((issue) => `${issue.expression}: ${issue.details?.text}`) ?? [String(error)];
  }
}

let count = 0;
for await (const line of createInterface({ input: process.stdin })) {
  const resource = JSON.parse(line);
  const type = resource.resourceType;
  for (const fault of [...medplumFaults(resource), ...bindingFaults(resource, type, type)]) {
    console.log(JSON.stringify(`${type}/${resource.id}: ${fault}`));
  }
  count += 1;
}
console.log(count);
