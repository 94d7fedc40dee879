import { assetOf, type Env } from "../../durable-objects/env.ts";
import { Problem } from "../core/problem.ts";
import type { Decided, Detail } from "../core/review/api.ts";
import { type Decision, refused } from "../core/review/asset.ts";
import { isAssetId, splitId } from "../core/review/ids.ts";

/** A request or a reversible asset, with the version that the person saw, if they were shown one. */
export type Target = { id: string; version?: string | undefined };

/** Makes one decision on each target. Each asset judges for itself whether it may be decided so. */
export async function decideAll(
  env: Env,
  targets: Target[],
  decision: Omit<Decision, "request" | "version">,
): Promise<Decided> {
  const result: Decided = { decided: [], refused: [] };
  const outcomes = await Promise.all(
    targets.map(async ({ id, version }) => {
      const { asset, request } = splitId(id);
      if (!isAssetId(asset)) return { id, outcome: refused("There is no such asset or request.") };
      return { id, outcome: await assetOf(env, asset).decide({ ...decision, request, version }) };
    }),
  );
  for (const { id, outcome } of outcomes) {
    if (outcome.type === "refused") result.refused.push({ id, why: outcome.why });
    else result.decided.push(id);
  }
  return result;
}

/** A request or an asset, with its history. */
export async function detailOf(env: Env, id: string): Promise<Detail> {
  const { asset, request } = splitId(id);
  const missing = new Problem(404, "There is no such asset or request. `brain review` lists them.");
  if (!isAssetId(asset)) throw missing;
  const detail: Promise<Detail> = assetOf(env, asset).detail(request);
  if (request && !(await detail).request) throw missing;
  return detail;
}
