import { bold, dim, green, print } from "../../src/cli/output.ts";

export function chapter(title: string): void {
  print(`\n${bold(title)}`);
}

export function action(text: string): void {
  print(`  ${dim("→")} ${text}`);
}

/** Tells what really came back, or ends the demo if that is not what the path promises. */
export function observe(isAsPromised: unknown, seen: string): asserts isAsPromised {
  if (!isAsPromised) throw new Error(`Not as promised: ${seen}`);
  print(`    ${green("✓")} ${seen}`);
}
