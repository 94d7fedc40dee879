import { isAsset, isOperation, type Tier, tierOf, titleOf } from "../classify/operations.ts";

export const POLICY = "policy";

/** A request's id names the asset that holds it: `volume.delete@3f9a1c2b4d`. */
export function requestId(asset: string, nonce: string): string {
  return `${asset}@${nonce}`;
}

/** The asset and, if the id is a request's, the request that an id names. */
export function splitId(id: string): { asset: string; request?: string } {
  const asset = id.match(/^(.+)@[0-9a-f]{10}$/s)?.[1];
  return asset ? { asset, request: id } : { asset: id };
}

export function isAssetId(id: string): boolean {
  return id === POLICY || /^deploy:[\w.-]+\/[\w.-]+$/.test(id) || (isOperation(id) && isAsset(id));
}

/** An asset's tier follows from its id alone. It is never stored, so no record can change it. */
export function tierOfAsset(id: string): Tier {
  return tierOf(id);
}

export function titleOfAsset(id: string): string {
  if (id === POLICY) return "Change which calls need review";
  return id.startsWith("deploy:") ? `Deploy ${id.slice("deploy:".length)}` : titleOf(id);
}
