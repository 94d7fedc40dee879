import { parseDocument, parse as parseYaml } from "yaml";
import * as z from "zod";
import type { Tier } from "../classify/operations.ts";
import { parse } from "../parse.ts";

const schema = z.object({
  format: z.literal(1),
  rules: z.array(z.object({ command: z.string(), tier: z.enum(["reversible", "privileged"]) })),
});

export type Policy = z.output<typeof schema>;

export function parsePolicy(text: string): Policy {
  return parse(schema, parseYaml(text), "policy.yml");
}

export function policyChanges(
  before: Policy | undefined,
  after: Policy,
): { rule: string; from: Tier; to: Tier }[] {
  return after.rules
    .filter(({ command }) => !before?.rules.some((rule) => rule.command === command))
    .map(({ command, tier }) => ({ rule: command, from: "privileged", to: tier }));
}

export function withRule(text: string | undefined, command: string): string {
  const document = parseDocument(text ?? "format: 1\nrules: []\n");
  document.addIn(["rules"], { command, tier: "reversible" });
  return document.toString();
}
