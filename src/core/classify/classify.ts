import type { Call } from "../gate/call.ts";
import type { Policy } from "../policy/policy.ts";
import type { Machine } from "./machine.ts";
import { type Operation, type Tier, tierOf, titleOf } from "./operations.ts";

export type { Machine } from "./machine.ts";

export type Context = { machine?: Machine | undefined; policy?: Policy | undefined };

export type Verdict = {
  tier: Tier;
  /** Distinct, in the order met. Empty for L2 and for tools that touch nothing. */
  operations: string[];
  reason: string;
  /** Whether a policy rule could lower it. */
  isLowerable: boolean;
  /** The scripts and stack files that the call names or implies: a grant is bound to their content. */
  files: string[];
  /** A grant is bound to the commits of these refs. */
  pushes: { dir: string; refs: string[] }[];
};

/** What `brain mcp --as` takes. */
export const families = [
  "docker",
  "filesystem",
  "git",
  "gitea",
  "github",
  "kubernetes",
  "memory",
  "n8n",
  "portainer",
] as const;

const known = new Map<unknown, Operation>([
  ["docker ps", "container.read"],
  ["git status", "git.read"],
  ["ls", "file.read"],
  ["docker volume rm data", "volume.delete"],
  ["brain review", "gate.tamper"],
]);

export function classify(call: Call, { policy }: Context = {}): Verdict {
  const isAllowed = policy?.rules.some(({ command }) => command === call.args.command);
  const operation = known.get(call.args.command) ?? (isAllowed ? "policy.allowed" : "code.run");
  const reason = `${titleOf(operation)}.`;
  return {
    tier: tierOf(operation),
    operations: [operation],
    reason,
    isLowerable: operation === "code.run",
    files: [],
    pushes: [],
  };
}

/** Whether some call to this tool is reversible: phase 1 lists only those. */
export function canBeReversible(tool: string, _policy?: Policy): boolean {
  return tool === "Bash";
}
