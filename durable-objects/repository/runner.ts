import { messageOf } from "../../src/core/problem.ts";
import type { CommitJob } from "../../src/core/relay/commit.ts";
import type { Progress, Run } from "../../src/core/relay/run.ts";
import { claimJob, openClaimOf, reportJob } from "../../src/core/relay/run-commits.ts";
import { contentId } from "../../src/core/relay/tree.ts";
import { maskSecrets } from "../../src/core/secrets/mask.ts";
import { backOff, SECOND } from "../../src/core/time.ts";
import { GiteaProblem } from "../../src/services/gitea/http.ts";
import { log } from "../../src/services/log.ts";
import { approve, notifyParked } from "./approval.ts";
import { OutOfBudget } from "./budget.ts";
import type { Context } from "./context.ts";
import { deploy } from "./deploy.ts";
import { publish, verdictFor } from "./publish.ts";
import type { Lane, Task } from "./pump.ts";
import { check, consultModel } from "./review.ts";
import { type Turn, toReport } from "./step.ts";

/** How often a step may fail, or bring the object down, before its run is given up. */
const MOST_STRIKES = 5;

const lanes: Record<string, Lane> = { check: "reviews", model: "reviews", publish: "publishing" };

export function runTasks(context: Context): Task[] {
  return context.runs.scheduled().map(({ id, step, dueAt }) => ({
    lane: lanes[step] ?? "others",
    id: `run ${id}`,
    dueAt,
    work: () => advance(context, id),
  }));
}

async function afterCommit(
  { submit }: Context,
  job: CommitJob,
  next: (commit: string) => Progress,
): Promise<Turn> {
  const commit = await submit(job);
  if (commit.state === "queued") return { waitUntil: Date.now() + 10 * SECOND };
  if (commit.state === "done") return { next: next(commit.commit) };
  return { park: commit.state === "refused" ? commit.reason : `${commit.path} is not what was expected.` };
}

function takeStep(context: Context, run: Run): Promise<Turn> | Turn {
  const { progress } = run;
  switch (progress.step) {
    case "approval":
      return approve(context, run, progress);
    case "claim":
      return afterCommit(context, claimJob(run), (commit) => {
        const claim = contentId(openClaimOf(run), commit);
        return run.route.agent === "deploy"
          ? { step: "deploy", claim, isCalled: false }
          : { step: "check", claim };
      });
    case "check":
      if (run.strikes < MOST_STRIKES) return check(context, run, progress);
      return toReport(progress, {
        kind: "failure",
        reason: run.trouble ?? "The checks kept being cut short.",
      });
    case "model":
      return consultModel(context, run, progress);
    case "deploy":
      return deploy(context, run, progress);
    case "report":
      return afterCommit(context, reportJob(run, progress), () => ({
        step: "publish",
        verdict: verdictFor(context, run, progress.outcome),
      }));
    case "publish":
      return publish(context, run, progress);
    case "done":
      return { next: progress };
  }
}

/** Whether an error only says that Gitea is away or shuts the relay out. A run outlasts that, however long. */
async function isOutage({ gitea }: Context, error: unknown): Promise<boolean> {
  if (!(error instanceof GiteaProblem)) return false;
  if (error.answered === undefined || error.answered === 429 || error.answered > 500) return true;
  return gitea.about().then(
    () => false,
    () => true,
  );
}

async function advance(context: Context, id: string): Promise<void> {
  const { runs } = context;
  const run = runs.get(id);
  if (!run) return;
  const { wakeUps } = runs;
  // The strike is stored first and taken back after: a step that crashes the object cannot record it.
  const struck = { ...run, strikes: run.strikes + 1 };
  if (run.progress.step === "check" || run.progress.step === "model") runs.save(struck, Date.now());

  let turn: Turn;
  try {
    turn = await takeStep(context, run);
  } catch (error) {
    if (error instanceof OutOfBudget) return runs.save(run, Date.now());
    const trouble = maskSecrets(messageOf(error));
    log("run.postponed", { run: id, step: run.progress.step, cause: trouble });
    const isAway = await isOutage(context, error);
    const pause = isAway
      ? Math.min(SECOND + (Date.now() - run.openedAt) / 10, 30 * SECOND)
      : backOff(struck.strikes, 30 * SECOND);
    return runs.save({ ...(isAway ? run : struck), trouble }, Date.now() + pause);
  }

  if ("retryAt" in turn) return runs.save({ ...struck, trouble: turn.trouble }, turn.retryAt);
  if ("waitUntil" in turn)
    return runs.save(
      { ...run, trouble: undefined },
      runs.wakeUps === wakeUps ? turn.waitUntil : Date.now(),
      true,
    );
  if ("park" in turn) {
    log("run.parked", { run: id, cause: turn.park });
    await notifyParked(context, run, turn.park);
    return runs.save({ ...run, isParked: true, trouble: turn.park }, Date.now());
  }
  const { next } = turn;
  if (next.step === "done") log("run.done", { run: id, result: next.verdict.result });
  const openedAt = next.step === "claim" ? Date.now() : run.openedAt;
  runs.save({ ...run, openedAt, progress: next, strikes: 0, trouble: turn.trouble }, Date.now());
}
