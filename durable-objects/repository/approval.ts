import type { Run } from "../../src/core/relay/run.ts";
import type { Context } from "./context.ts";
import type { Step } from "./step.ts";

/** No approval can be asked for, so nothing is deployed. */
export const approve: Step<"approval"> = async () => ({
  next: { step: "done", verdict: { result: "skipped", summary: "Nobody approved it." } },
});

export async function notifyParked(_context: Context, _run: Run, _reason: string): Promise<void> {}
