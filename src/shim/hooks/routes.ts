import type { Gate } from "../gate/gate.ts";
import type { ShimHandlers } from "../handlers.ts";
import type { LocalBrain } from "../local/brain.ts";

export function hookHandlers(_parts: { brain: LocalBrain; gate: Gate; state: string }): ShimHandlers<never> {
  return {};
}
