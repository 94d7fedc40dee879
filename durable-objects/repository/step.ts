import type { Outcome, Progress, Run } from "../../src/core/relay/run.ts";
import type { Context } from "./context.ts";

/** What a step comes to: the next one, a wait that a wake-up cuts short, a later try, or a stop until a person retries. */
export type Turn =
  | { next: Progress; trouble?: string }
  | { waitUntil: number }
  | { retryAt: number; trouble: string }
  | { park: string };

export type Step<Name extends Progress["step"]> = (
  context: Context,
  run: Run,
  progress: Progress & { step: Name },
) => Promise<Turn>;

export function toReport({ claim }: { claim: string }, outcome: Outcome): Turn {
  return { next: { step: "report", claim, outcome, closedAt: Date.now() } };
}
