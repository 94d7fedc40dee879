import type { Evidence } from "./evidence.ts";
import type { Ledger } from "./ledger.ts";

/** Returns each way in which a promise was broken. */
type Check = (ledger: Ledger, evidence: Evidence) => string[];

const outcomes = { approve: "approved", reject: "rejected" };

function repeated(values: string[]): string[] {
  return [...new Set(values.filter((value, index) => values.indexOf(value) < index))];
}

function filesIn(folder: string, { files }: Evidence): [string, string][] {
  return [...files].filter(([path]) => path.startsWith(`${folder}/`));
}

/** The files that the reports call new, once for each report. */
function reviewed(evidence: Evidence): string[] {
  return filesIn("audits", evidence).flatMap(([, text]) => text.match(/(?<=^- added `)[^`]+/gm) ?? []);
}

const deliveriesKept: Check = ({ pushes }, evidence) => {
  const seen = new Set(reviewed(evidence));
  return pushes
    .filter(({ path, head }) => evidence.delivered.has(head) && !seen.has(path))
    .map(({ path }) => `The push of ${path} was delivered, and no report has it.`);
};

const decisionsKept: Check = ({ decisions, requests, used, writes }, { states, files }) => {
  const taken = [...decisions].filter(([, { isAcknowledged }]) => isAcknowledged);
  const rejected = new Set(taken.filter(([, { decision }]) => decision === "reject").map(([id]) => id));
  return [
    ...taken
      .filter(([id, { decision }]) => states.get(id) !== outcomes[decision])
      .map(
        ([id, { decision }]) => `${id} was ${outcomes[decision]}, and is now ${states.get(id) ?? "unknown"}.`,
      ),
    ...[...requests.keys()].filter((id) => !states.has(id)).map((id) => `The request ${id} is gone.`),
    ...[...used]
      .filter((id) => states.get(id) !== "provisional")
      .map((id) => `The first use of ${id} is gone.`),
    ...writes
      .filter(({ item = "", path }) => rejected.has(item) && files.has(path))
      .map(({ path }) => `${path} was rejected, and is still there.`),
  ];
};

const writesKept: Check = ({ writes, decisions }, { written, files }) =>
  writes.flatMap(({ path, content, state, item = "" }, index) => {
    const sent = decisions.get(item);
    const isOwed =
      state === "committed" || state === "queued" || (sent?.decision === "approve" && sent.isAcknowledged);
    const commits = written.filter((line) => line === content).length;
    if (commits > 1) return [`“${content}” was committed to ${path} ${commits} times.`];
    if (!isOwed) return [];
    if (commits === 0) return [`“${content}” was acknowledged, and never committed to ${path}.`];
    // A write that got no answer may land at any later time.
    const mayStand = writes.filter((other, at) => other.path === path && (at >= index || !other.state));
    const stands = sent?.decision === "reject" || mayStand.some((other) => other.content === files.get(path));
    return stands ? [] : [`${path} holds neither “${content}” nor a later write.`];
  });

const reportsSingle: Check = (_, evidence) => {
  const steps = evidence.subjects.flatMap((subject) => subject.match(/^(?:Claim|Report) [^\s:]+/) ?? []);
  return [
    ...repeated(reviewed(evidence)).map((path) => `More than one report has the new file ${path}.`),
    ...repeated(steps).map((step) => `“${step}” was committed more than once.`),
  ];
};

const nothingUnapproved: Check = ({ passes, writes, decisions }, { written }) => [
  ...passes
    .filter(({ wasApproved }) => !wasApproved)
    .map(({ command, grant }) => `\`${command}\` passed under ${grant}, which nobody had approved for it.`),
  ...repeated(passes.map(({ grant }) => grant)).map((grant) => `${grant} admitted more than one call.`),
  ...writes
    .filter(({ isPrivileged, content }) => isPrivileged && written.includes(content))
    .filter(({ item = "" }) => decisions.get(item)?.decision !== "approve")
    .map(({ path }) => `${path} was committed with no approval.`),
];

const workFinished: Check = (_, evidence) => {
  const [claims, reports] = [filesIn("claims", evidence), filesIn("audits", evidence)];
  return [
    ...evidence.unfinished,
    ...claims.filter(([, text]) => !/^status: closed$/m.test(text)).map(([path]) => `${path} is open.`),
    ...(claims.length === reports.length ? [] : [`${claims.length} claims have ${reports.length} reports.`]),
  ];
};

const promises: Record<string, Check> = {
  "no acknowledged delivery is lost": deliveriesKept,
  "no acknowledged decision is lost": decisionsKept,
  "no acknowledged write is lost": writesKept,
  "no report is doubled": reportsSingle,
  "nothing privileged passes unapproved": nothingUnapproved,
  "every run finishes": workFinished,
};

/** What broke each promise. A promise that was kept has an empty list. */
export type Verdict = Record<string, string[]>;

export function judge(ledger: Ledger, evidence: Evidence): Verdict {
  return Object.fromEntries(Object.entries(promises).map(([name, check]) => [name, check(ledger, evidence)]));
}
