import { agentOf, promptPathOf } from "../../src/core/audit/agents.ts";
import { audit } from "../../src/core/audit/audit.ts";
import { readText } from "../../src/core/audit/snapshot.ts";
import { promptFor } from "../../src/core/relay/prompt.ts";
import type { ModelReview, Run } from "../../src/core/relay/run.ts";
import { backOff, MINUTE } from "../../src/core/time.ts";
import { askModel } from "../../src/services/model.ts";
import type { Context } from "./context.ts";
import { subjectOf } from "./scene.ts";
import { type Step, type Turn, toReport } from "./step.ts";

const MOST_MODEL_TRIES = 5;
const LONGEST_MODEL_PAUSE = 10 * MINUTE;

/** The agent's own file, from the default branch as it was: a change cannot write its reviewer's prompt. */
async function agentFileOf({ reader }: Context, { change, route }: Run): Promise<string | undefined> {
  return readText(await reader.snapshot(change.trusted), promptPathOf(route));
}

export const check: Step<"check"> = async (context, run, progress) => {
  const { base, head } = run.change;
  if (!agentOf(run.route).brief && (await agentFileOf(context, run)) === undefined) {
    const reason = `The agent has no prompt: \`${promptPathOf(run.route)}\` was not on the default branch before this change. Add it, then push again.`;
    return toReport(progress, { kind: "failure", reason });
  }
  const found = await audit(run.route, await subjectOf(context, run));
  const { items, total } = await context.reader.commits(head, base ? { not: base } : {});
  const commits = items.filter(({ id }) => !context.own.hasCommit(id));
  const review = { ...found, commits, commitCount: total - items.length + commits.length };
  return context.settings.BRAIN_MODEL
    ? { next: { step: "model", claim: progress.claim, review } }
    : toReport(progress, { kind: "review", review, model: { state: "none" } });
};

/** Whatever the model does, the built-in findings are reported. */
export const consultModel: Step<"model"> = async (context, run, progress) => {
  const { settings, budget } = context;
  const { review } = progress;
  const model = settings.BRAIN_MODEL;
  const finish = (result: ModelReview): Turn => toReport(progress, { kind: "review", review, model: result });
  if (!model) return finish({ state: "none" });
  if (run.strikes >= MOST_MODEL_TRIES)
    return finish({ state: "failed", model, reason: run.trouble ?? "It kept being cut short." });

  const { taken } = await subjectOf(context, run);
  const agentFile = await agentFileOf(context, run);
  const prompt = promptFor({ run, review, files: taken, agentFile, most: settings.BRAIN_MODEL_INPUT_CHARS });
  budget.spend();
  const answer = await askModel(settings, model, prompt);
  if ("text" in answer) return finish({ state: "answered", model, ...answer, shortened: prompt.shortened });

  const tries = run.strikes + 1;
  const pause = answer.retryAfter ?? backOff(tries, MINUTE);
  const mayRetry = answer.isPassing && tries < MOST_MODEL_TRIES && pause <= LONGEST_MODEL_PAUSE;
  return mayRetry
    ? { retryAt: Date.now() + pause, trouble: answer.reason }
    : finish({ state: "failed", model, reason: answer.reason });
};
