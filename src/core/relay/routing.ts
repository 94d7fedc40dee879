import picomatch from "picomatch/posix.js";
import { readTexts, type Snapshot } from "../audit/snapshot.ts";
import { isKernel } from "../brain/zones.ts";
import { isClaimPath, parseClaim } from "../claims/claim.ts";
import { branchOf } from "./change.ts";
import type { Route } from "./config.ts";
import type { FileChange } from "./tree.ts";

/** The files that differ between two states of a repository. */
export type Difference = { files: FileChange[]; before: Snapshot; after: Snapshot };

/** A pattern that starts with `!` takes away from the others, and one that ends in `/` is a whole folder. */
export function matcherOf(patterns: string[] = []): (name: string) => boolean {
  const whole = (pattern: string): string =>
    pattern.replace(/^!?(?:\.?\/)?/, "").replace(/\/$/, "/**") || "**";
  const matcher = (list: string[]): ((name: string) => boolean) => picomatch(list.map(whole), { dot: true });
  const wanted = patterns.filter((pattern) => !pattern.startsWith("!"));
  const [isWanted, isLeftOut] = [
    matcher(wanted),
    matcher(patterns.filter((pattern) => pattern.startsWith("!"))),
  ];
  return (name) => {
    // A glob stops at a line end, which a path may hold.
    const flat = name.replace(/[\n\r\u2028\u2029]/g, " ");
    return (wanted.length === 0 || isWanted(flat)) && !isLeftOut(flat);
  };
}

/** Whether a route is for this branch or pull request. */
export function followsRef({ on, branches }: Route, ref: string): boolean {
  const branch = branchOf(ref);
  return branch === undefined ? on === "pull_request" : on !== "pull_request" && matcherOf(branches)(branch);
}

async function closedAmong(snapshot: Snapshot, files: FileChange[]): Promise<Set<string>> {
  const texts = await readTexts(
    snapshot,
    files.map(({ path }) => path),
  );
  const closed = [...texts].filter(([path, text]) => parseClaim(path, text).value?.status === "closed");
  return new Set(closed.map(([path]) => path));
}

/** The files of a change that a route takes. */
export async function filesFor(route: Route, { files, before, after }: Difference): Promise<FileChange[]> {
  const matches = matcherOf(route.paths);
  const taken = files.filter(({ path }) => matches(path) && (!route.zone || isKernel(path)));
  if (route.on !== "claim_closed") return taken;

  const claims = taken.filter(({ path }) => isClaimPath(path));
  const isClosed = await closedAmong(after, claims);
  const closed = claims.filter(({ path }) => isClosed.has(path));
  const wasClosed = await closedAmong(before, closed);
  return closed.filter(({ path }) => !wasClosed.has(path));
}
