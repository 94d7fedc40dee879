import { type Run, VOIDED } from "../../src/core/relay/run.ts";
import type { Subject } from "../../src/core/review/subject.ts";
import { maskSecrets } from "../../src/core/secrets/mask.ts";
import { HOUR, MINUTE, SECOND } from "../../src/core/time.ts";
import { visibleLine } from "../../src/core/visible.ts";
import { assetOf } from "../env.ts";
import type { Context } from "./context.ts";
import { deployTargetOf } from "./deploy.ts";
import { differenceOf } from "./scene.ts";
import type { Step, Turn } from "./step.ts";

/** A request waits this long for the reviews of its push, so that the person decides with their results in view. */
const REVIEWS_AWAITED_FOR = 2 * MINUTE;
const MOST_FILES_SHOWN = 20;

const endings: Record<string, string> = {
  rejected: "The deployment was rejected.",
  expired: "Nobody approved the deployment in time.",
  superseded: VOIDED,
  approved: "The approval was revoked, or was not used in time.",
};

const unfinished = { result: "unfinished", summary: "It had not ended when this request was opened." };

/** It ends with no claim and no report: nothing was done. */
function skip(summary = "The request is gone."): Turn {
  return { next: { step: "done", verdict: { result: "skipped", summary } } };
}

function reviewsOf({ runs }: Context, { change }: Run): Run[] {
  return runs
    .latestOf(change.ref)
    .filter((other) => other.change.head === change.head && other.route.agent !== "deploy");
}

/** The rest of a target's address is a secret, so the person is shown its host. */
async function subjectOf(context: Context, run: Run, target: string): Promise<Subject> {
  const { repo, base, head } = run.change;
  const [latest] = (await context.reader.commits(head, base ? { not: base } : {})).items;
  const { files } = await differenceOf(context, run.change);
  const summary = latest
    ? `${latest.message.split("\n")[0]} (${latest.author})`
    : "The branch was moved back.";
  return {
    kind: "deploy",
    repo,
    commit: head,
    target: new URL(target).host,
    summary: visibleLine(maskSecrets(summary), 200),
    files: {
      first: files.slice(0, MOST_FILES_SHOWN).map(({ path }) => visibleLine(maskSecrets(path), 200)),
      count: files.length,
    },
    reviews: reviewsOf(context, run).map(({ route, progress }) => {
      const { result, summary } = "verdict" in progress ? progress.verdict : unfinished;
      return { route: route.name, result, summary };
    }),
  };
}

/** Asks for a person's approval of one commit, and waits for it. */
export const approve: Step<"approval"> = async (context, run, { request }) => {
  const { env, repo, storage, runs, budget } = context;
  const asset = assetOf(env, `deploy:${repo}`);
  const target = deployTargetOf(context);
  const [branch] = storage.sql.exec<{ head: string }>("SELECT head FROM refs WHERE ref = ?", run.change.ref);
  // A later run's request supersedes this one's; to withdraw now might hit the later one.
  if (runs.latestDeploy()?.id !== run.id) return skip(endings.superseded);
  budget.spend();
  if (!target || branch?.head !== run.change.head) {
    await asset.withdraw();
    return skip(target ? endings.superseded : "The settings no longer allow a deployment.");
  }

  const isReviewing = ({ progress, isParked }: Run): boolean => !("verdict" in progress || isParked);
  if (
    !request &&
    Date.now() < run.createdAt + REVIEWS_AWAITED_FOR &&
    reviewsOf(context, run).some(isReviewing)
  ) {
    // An older commit's request must not stay open meanwhile.
    await asset.withdraw();
    return { waitUntil: Date.now() + SECOND };
  }
  if (request) {
    const status = await asset.status(request);
    if (status?.state === "pending") return { waitUntil: Date.now() + HOUR };
    // Only this run spends its grant, so it did so just before a crash.
    if (status?.grant === "spent") return { next: { step: "claim" } };
    if (status?.grant !== "open") return skip(status && endings[status.state]);
  }
  const outcome = await asset.ask(await subjectOf(context, run, target));
  if (outcome.type === "granted") return { next: { step: "claim" } };
  if (outcome.type === "pending") return { next: { step: "approval", request: outcome.request } };
  return skip(outcome.type === "refused" ? outcome.why : endings.rejected);
};
