import type * as z from "zod";
import { canBeReversible } from "../../core/classify/classify.ts";
import { answerSchema } from "../../core/gate/answer.ts";
import { copySchema } from "../../core/gate/copy.ts";
import type { ProxyGate } from "../../core/mcp/relay.ts";
import { parsePolicy } from "../../core/policy/policy.ts";
import { clientOf } from "../../shim/client.ts";
import { savedContext, savedPhase } from "../../shim/gate/context.ts";
import { checkOffline } from "../../shim/gate/offline.ts";
import { readInstance } from "../../shim/state/instance.ts";

const stateSchema = copySchema.pick({ phase: true, policy: true });

/** The gate for one server's tools: the shim's, or the saved state's when the shim does not answer. */
export function proxyGate({
  state,
  brain,
  server,
}: {
  state: string;
  brain: string | undefined;
  server: string;
}): ProxyGate {
  const nameOf = (tool: string): string => `mcp__${server}__${tool}`;

  // The address is read each time: the proxy outlives a restart of the shim.
  async function askShim<Schema extends z.ZodType>(
    path: string,
    schema: Schema,
    body?: unknown,
  ): Promise<z.output<Schema> | undefined> {
    const url = readInstance(state)?.shimUrl;
    return url ? clientOf({ name: "shim", url })(path, schema, { body }).catch(() => undefined) : undefined;
  }

  return {
    async whyDenied(tool, args) {
      const call = { tool: nameOf(tool), args, cwd: process.cwd() };
      const answer =
        (await askShim("/gate/check", answerSchema, call)) ?? checkOffline({ state, brain }, call);
      return answer.decision === "allow" ? undefined : answer.reason;
    },
    async lister() {
      const live = await askShim("/gate/state", stateSchema);
      if ((live?.phase ?? savedPhase(state)) === 2) return () => true;
      const policy = live?.policy ? parsePolicy(live.policy) : savedContext(state, brain).policy;
      return (tool) => canBeReversible(nameOf(tool), policy);
    },
  };
}
