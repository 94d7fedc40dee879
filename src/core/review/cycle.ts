import { type AssetRecord, type Event, type Outcome, refused, type Step } from "./asset.ts";
import { ageStanding, decideAsset, use } from "./grace.ts";
import { isAssetId, tierOfAsset } from "./ids.ts";
import { ageRequests, ask, decideRequest, withdraw } from "./requests.ts";

/**
 * The whole review cycle. Time is applied before every event, so a deadline holds whether the
 * alarm is late, fires twice or never comes.
 *
 * @example transition(newAsset("git.read"), { type: "use", at: now, grace, by }, now)
 */
export function transition(asset: AssetRecord, event: Event, now: number): Step & { outcome: Outcome } {
  const step: Step = { asset: structuredClone(asset), history: [], effects: [] };
  age(step, now);
  const outcome = apply(step, event, now);
  // A use that is reported late may be past its deadline already.
  age(step, now);

  // Every change leaves a line in the history.
  if (step.history.length > 0) {
    step.asset.revision++;
    step.effects.unshift({ type: "index" });
  }
  return { ...step, outcome };
}

function age(step: Step, now: number): void {
  ageStanding(step, now);
  ageRequests(step, now);
}

function apply(step: Step, event: Event, now: number): Outcome {
  const { id } = step.asset;
  if (!isAssetId(id)) return refused("There is no such asset.");
  const isReversible = tierOfAsset(id) === "reversible";

  switch (event.type) {
    case "tick":
      return { type: "done" };
    case "use":
      return isReversible ? use(step, event, now) : refused(`${id} is privileged: it has no grace.`);
    case "ask":
      return isReversible ? refused(`${id} is reversible: it takes no requests.`) : ask(step, event, now);
    case "withdraw":
      return withdraw(step, now);
    case "decide":
      if (event.request) return decideRequest(step, event, now);
      return isReversible
        ? decideAsset(step, event, now)
        : refused(`${id} is privileged, so it is always blocked. Decide its requests one by one.`);
    default:
      return refused("There is no such event.");
  }
}

/** When time alone will next change the asset. */
export function nextAlarm({ standing, requests }: AssetRecord): number | undefined {
  const times = requests.flatMap(({ state, expiresAt, grant }) => {
    if (state === "pending") return [expiresAt];
    return grant?.state === "open" && grant.expiresAt !== null ? [grant.expiresAt] : [];
  });
  if (standing.state === "provisional") times.push(standing.remindAt ?? standing.graceEndsAt);
  return times.length > 0 ? Math.min(...times) : undefined;
}
