import type * as z from "zod";
import { copySchema } from "../core/gate/copy.ts";
import { SECOND } from "../core/time.ts";
import { clientOf } from "../shim/client.ts";
import { readInstance } from "../shim/state/instance.ts";

const schema = copySchema.pick({ phase: true, policy: true });

/**
 * Has the shim send its first uses and a newly committed policy, and returns its copy, brought up to
 * date. One that is down does so before its next denial.
 */
export async function refreshShim(state: string): Promise<z.output<typeof schema> | undefined> {
  const url = readInstance(state)?.shimUrl;
  if (!url) return undefined;
  return clientOf({ name: "shim", url })("/gate/state", schema, { timeout: 10 * SECOND }).catch(
    () => undefined,
  );
}
