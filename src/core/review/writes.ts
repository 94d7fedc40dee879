// The part of the cycle for `write:<path>`. Each function changes the draft step that `transition` gives it.
import { type Commit, type Event, type Outcome, refused, type Step } from "./asset.ts";
import { use } from "./grace.ts";
import { tierOfAsset } from "./ids.ts";
import { ask } from "./requests.ts";

function note(step: Step, who: string, what: string, now: number): void {
  step.history.push({ at: now, who, what, request: null });
}

function tell(step: Step, what: string, now: number): void {
  const { id, revision } = step.asset;
  note(step, "the Worker", what, now);
  step.asset.ending = { what, isDone: false };
  step.effects.push({
    type: "notify",
    notice: { event: "conflict", key: `conflict:${id}:${revision}`, title: `${id}: ${what}` },
  });
}

function start(step: Step, commit: Commit): void {
  step.asset.commit = commit;
  step.effects.push({ type: "commit" });
}

/** A document is committed at once, and anything else under a grant. One commit is under way at a time. */
export function write(step: Step, event: Extract<Event, { type: "write" }>, now: number): Outcome {
  const { id, standing, commit } = step.asset;
  const { change, terms, nonce } = event;
  if (commit) return { type: "busy" };

  if (tierOfAsset(id) !== "reversible") {
    const outcome = ask(step, { type: "ask", terms, nonce }, now);
    if (outcome.type !== "granted") return outcome;
  } else if (standing.state === "blocked" || standing.state === "rejected") {
    const why = standing.state === "blocked" ? "its grace ended with no review" : "the owner has rejected it";
    return refused(
      `Writing to this path is blocked: ${why}. Ask the owner to approve ${id} with \`brain review\`.`,
    );
  }
  start(step, { ...change, kind: "write", nonce, by: terms.asker, startedAt: now });
  note(step, terms.asker, `sent content ${change.after.slice(0, 8)}`, now);
  return { type: "done" };
}

export function voidWrite(
  step: Step,
  { request, why }: Extract<Event, { type: "void" }>,
  now: number,
): Outcome {
  const grant = step.asset.requests.find(({ id }) => id === request)?.grant;
  if (grant?.state !== "open") return { type: "done" };
  grant.state = "revoked";
  tell(step, `not committed. ${why}`, now);
  return { type: "done" };
}

/** Restores the content from before the first unreviewed write, unless that would undo another's work. */
export function rollBack(step: Step, now: number): void {
  const { unreviewed, commit, revision } = step.asset;
  // A write that is under way is rolled back with the others when it has landed.
  if (!unreviewed || commit) return;
  const { branch, before, after, isMixed } = unreviewed;
  step.asset.unreviewed = undefined;
  if (isMixed) tell(step, "not rolled back, since someone else changed the file between the writes", now);
  else
    start(step, {
      kind: "rollback",
      branch,
      before: after,
      after: before,
      nonce: `${revision}-${now}`,
      by: "the Worker",
      startedAt: now,
    });
}

export function settle(
  step: Step,
  { nonce, result, grace }: Extract<Event, { type: "settled" }>,
  now: number,
): Outcome {
  const { asset } = step;
  const { commit, unreviewed } = asset;
  if (commit?.nonce !== nonce) return { type: "done" };
  const { kind, by, branch, before, after } = commit;
  const isDocument = tierOfAsset(asset.id) === "reversible";
  asset.commit = undefined;

  if (result.state === "done") {
    asset.ending = {
      what: `${kind === "write" ? "committed it" : "rolled it back"} in ${result.commit.slice(0, 10)}`,
      isDone: true,
    };
    note(step, by, asset.ending.what, now);
  } else {
    const why = result.state === "conflict" ? "someone else has changed the file" : result.reason;
    const what = `${kind === "write" ? "not committed" : "not rolled back"}, since ${why}`;
    // The writer of a document is told in the answer; after a decision, only the person is there to tell.
    if (kind === "write" && isDocument) note(step, "the Worker", what, now);
    else tell(step, what, now);
  }

  if (result.state === "done" && kind === "write" && isDocument && after !== null) {
    const isMixed = unreviewed !== undefined && (unreviewed.isMixed || unreviewed.after !== before);
    asset.unreviewed = { branch, before: unreviewed ? unreviewed.before : before, after, isMixed, at: now };
    asset.version++;
    // An approval covered only the content that was shown.
    if (asset.standing.state === "approved") asset.standing = { state: "new" };
    use(step, { type: "use", at: now, grace, by }, now);
  }
  if (asset.standing.state === "rejected") rollBack(step, now);
  return { type: "done" };
}
