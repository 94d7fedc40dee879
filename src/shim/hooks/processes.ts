import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

/** `startedAt` tells a process from a later one with the same id. */
export type ProcessInfo = { parent: number; startedAt: string };

const DEEPEST = 12;

/** A running process's parent and start, from /proc or, where there is none, from ps. */
export function processInfo(pid: number): ProcessInfo | undefined {
  if (!Number.isSafeInteger(pid) || pid < 1) return undefined;
  if (!existsSync("/proc/self/stat")) {
    const { stdout } = spawnSync("/bin/ps", ["-o", "ppid=,lstart=", "-p", `${pid}`], {
      encoding: "utf8",
      env: {},
    });
    const [, parent, startedAt] = stdout?.match(/^\s*(\d+)\s+(.+)/) ?? [];
    return startedAt ? { parent: Number(parent), startedAt } : undefined;
  }
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? undefined : { parent: Number(fields[1]), startedAt: fields[19] ?? "" };
  } catch {
    return undefined;
  }
}

/** A process's parent, that one's parent and so on, short of init, which is everyone's. */
export function ancestorsOf(pid: number, depth: number = DEEPEST): number[] {
  const parent = depth > 0 ? processInfo(pid)?.parent : undefined;
  return parent === undefined || parent <= 1 ? [] : [parent, ...ancestorsOf(parent, depth - 1)];
}
