import type { Context } from "hono";
import { settingsOf } from "../../durable-objects/env.ts";
import { authorize, bearerOf, type Key, unauthorized } from "../core/access/keys.ts";
import type { WorkerAccess } from "../core/access/routes.ts";
import { isSameSecret, sha256Hex } from "../core/digest.ts";
import { required, type Settings } from "../core/settings/settings.ts";
import type { WorkerEnv } from "./handlers.ts";

function keyOf(given: string, settings: Settings): Key {
  if (isSameSecret(given, required(settings, "BRAIN_OWNER_KEY")))
    return { id: "owner", role: "owner", plan: "pro" };
  if (settings.BRAIN_KEY && isSameSecret(given, settings.BRAIN_KEY)) {
    // The id follows the key, so that replacing a leaked key also voids the grants made to it.
    return { id: `shim-${sha256Hex(given).slice(0, 8)}`, role: "agent", plan: "free" };
  }
  throw unauthorized("This key is not one of this Worker's. Check it against BRAIN_KEY or BRAIN_OWNER_KEY.");
}

/** The Worker trusts no address: only a key, a signature or a link. */
export function admit(context: Context<WorkerEnv>, access: WorkerAccess): void {
  if (typeof access === "string") return;
  const key = keyOf(bearerOf(context.req.header("authorization")), settingsOf(context.env));
  authorize(key, access);
  context.set("key", key);
}
