import { classify, type Verdict } from "../classify/classify.ts";
import { isOperation, tierOf } from "../classify/operations.ts";
import type { Policy } from "../policy/policy.ts";
import type { Check } from "./protocol.ts";

/**
 * The Worker's verdict on what a shim sends: the shim's operations, which saw the disk, then its
 * own. None is removed, and every tier comes from the Worker's table.
 */
export function mergedVerdict(
  check: Check,
  policy: Policy | undefined,
): Pick<Verdict, "tier" | "operations" | "reason" | "isLowerable"> {
  const own = classify({ tool: check.tool, args: check.args, cwd: check.cwd }, { policy });
  const reported = check.operations.map((id) => (isOperation(id) ? id : "tool.unknown"));
  const operations = [...new Set([...reported, ...own.operations])];
  const isPrivileged = (id: string): boolean => tierOf(id) === "privileged";
  const isOwnDecisive = own.operations.includes("gate.tamper") || !reported.some(isPrivileged);
  return {
    tier: operations.some(isPrivileged) ? "privileged" : "reversible",
    operations,
    reason: isOwnDecisive ? own.reason : (check.reason ?? own.reason),
    isLowerable: own.isLowerable,
  };
}
