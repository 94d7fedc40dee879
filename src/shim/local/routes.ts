import type { ShimHandlers } from "../handlers.ts";
import type { LocalBrain } from "./brain.ts";

export function localHandlers(_brain: LocalBrain): ShimHandlers<"GET /health"> {
  return { "GET /health": (context) => context.json({ status: "ok" }) };
}
