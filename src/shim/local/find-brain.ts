import { resolve } from "node:path";
import { readInstance } from "../state/instance.ts";

export function findBrain(flag: string | undefined, state: string): string {
  return resolve(flag || process.env.BRAIN_DIR || readInstance(state)?.brain || ".");
}
