import * as z from "zod";
import { SECOND } from "../core/time.ts";
import { clientOf } from "../shim/client.ts";
import { readInstance } from "../shim/state/instance.ts";

/** Has the shim bring the saved state up to date. One that is down does so before its next denial. */
export async function refreshShim(state: string): Promise<void> {
  const url = readInstance(state)?.shimUrl;
  if (!url) return;
  await clientOf({ name: "shim", url })("/gate/state", z.unknown(), { timeout: 10 * SECOND }).catch(() => {});
}
