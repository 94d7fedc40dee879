import type { Outcome, Progress, Run } from "../../src/core/relay/run.ts";
import type { Context } from "./context.ts";

/** What a step comes to. */
export type Turn =
  | { next: Progress; trouble?: string }
  /** A wait, which a wake-up cuts short. */
  | { waitUntil: number; trouble?: string }
  /** A failure, which counts as a strike. */
  | { retryAfter: number; trouble: string }
  /** A stop, until a person retries. */
  | { isParked: true; trouble: string };

export type Step<Name extends Progress["step"]> = (
  context: Context,
  run: Run,
  progress: Progress & { step: Name },
) => Promise<Turn>;

export function toReport({ claim }: { claim: string }, outcome: Outcome): Turn {
  return { next: { step: "report", claim, outcome, closedAt: Date.now() } };
}
