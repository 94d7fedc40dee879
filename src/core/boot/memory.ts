import type { BrainReader } from "../brain/reader.ts";
import { type Document, documentOf, frontMatterOf, loadDocument } from "./document.ts";
import { type MemoryHead, memoryHeadSchema } from "./handoff.ts";

/** A session of an agent host. `parallel` holds the agent's other sessions that were not over when it began. */
export type HostSession = { key: string; isContinued: boolean; parallel: string[] };

export type MemoryRecord = MemoryHead & { path: string; body: string };

export type Handoffs = {
  /** What a FULL boot loads. */
  own: MemoryRecord[];
  /** The newest handoff, where it is a parallel session's. */
  withheld?: MemoryRecord;
  /** The last handoffs of the sessions that ran beside the one whose handoff loads. It cannot have covered them. */
  beside?: MemoryRecord[];
};

export function workspaceOf(agent: string): string {
  return `workspace/${agent}`;
}

/** Newest first. */
async function readRecords(reader: BrainReader, agent: string, folder: string): Promise<MemoryRecord[]> {
  const home = workspaceOf(agent);
  const files = await reader.inside(home).parseAll(`${home}/${folder}`, /\.md$/, frontMatterOf);
  const records = files.flatMap(([path, { fields, body, fault }]) => {
    const head = memoryHeadSchema.safeParse(fields).data;
    if (!head)
      reader.report(path, fault ?? { line: 1, message: `brain did not write this: move it to ${home}/` });
    return head ? { ...head, path, body } : [];
  });
  return records.sort((a, b) => Date.parse(b.at) - Date.parse(a.at));
}

function isOpenTo(host: HostSession | undefined): (record: MemoryRecord) => boolean {
  return ({ sessions }) => !sessions.some((key) => host?.parallel.includes(key));
}

/** An agent's last handoff, and the last from each agent that has passed it work since. */
export async function readHandoffs(
  reader: BrainReader,
  agent: string,
  host?: HostSession,
): Promise<Handoffs> {
  const all = await readRecords(reader, agent, "handoffs");
  const written = all.filter(({ from }) => from === agent);
  const last = written.find(isOpenTo(host));
  const since = last ? Date.parse(last.since ?? last.at) : 0;
  const passed = all.filter(
    (record) =>
      record.from !== agent &&
      Date.parse(record.at) > since &&
      record === all.find(({ from }) => from === record.from),
  );
  const withheld = written[0] === last ? undefined : written[0];
  const writerOf = (record: MemoryRecord | undefined): string | undefined => record?.sessions.join();
  const beside = written.filter(
    (record) =>
      ![last, withheld].map(writerOf).includes(writerOf(record)) &&
      Date.parse(record.at) > since &&
      record === written.find((newest) => writerOf(newest) === writerOf(record)),
  );
  return { own: last ? [...passed, last] : passed, withheld, beside };
}

export function describeHandoff({ from, to, at }: MemoryRecord): string {
  return `from ${from}${to ? ` to ${to}` : ""}, written ${at}`;
}

/** The memory layer: the handoffs, one checkpoint, and the Markdown files at the top of the agent's workspace. */
export async function loadMemory(
  reader: BrainReader,
  agent: string,
  handoffs: Handoffs,
  host?: HostSession,
): Promise<Document[]> {
  const home = reader.inside(workspaceOf(agent));
  const checkpoints = await readRecords(reader, agent, "checkpoints");
  const checkpoint = checkpoints.find(
    host?.isContinued ? ({ sessions }) => sessions.includes(host.key) : isOpenTo(host),
  );
  const notes = await home.filesIn(workspaceOf(agent), /\.(?:md|txt)$/i);
  return [
    ...handoffs.own.map((record) =>
      documentOf("handoff", { path: record.path }, `Handoff ${describeHandoff(record)}\n${record.body}`),
    ),
    ...(checkpoint ? [documentOf("handoff", { path: checkpoint.path }, checkpoint.body)] : []),
    ...(await Promise.all(notes.map((path) => loadDocument(home, "notes", { path })))).flat(),
  ];
}
