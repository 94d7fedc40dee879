import { deadlineWarnings } from "../../core/gate/copy.ts";
import { messageOf } from "../../core/problem.ts";
import { loadSettings } from "../state/secrets.ts";
import { SavedGate } from "./saved.ts";

/** The gate's deadlines, from the saved state. Damaged state is a warning too: it must not stop a boot. */
export function gateWarnings(state: string): string[] {
  try {
    return deadlineWarnings(new SavedGate(state, loadSettings(state)), Date.now());
  } catch (error) {
    return [`The gate's deadlines are unknown. ${messageOf(error)}`];
  }
}
