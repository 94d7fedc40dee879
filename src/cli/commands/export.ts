import { accessSync, constants } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Command } from "@commander-js/extra-typings";
import { writeFileSync } from "atomically";
import {
  EXPORT_FORMAT,
  type ExportPage,
  type ExportRecord,
  exportPageSchema,
} from "../../core/backup/records.ts";
import { iso } from "../../core/time.ts";
import { version } from "../../core/version.ts";
import { stateFolder } from "../../shim/state/folder.ts";
import { stateOption } from "../options.ts";
import { note, progress } from "../output.ts";
import { ownerClient, patiently } from "../owner.ts";

export function define(command: Command): void {
  command
    .argument("[file]", "where to save it (default: standard output)")
    .addOption(stateOption)
    .addHelpText(
      "after",
      "\nIt holds assets, history, the hashes of keys, and the relay's positions. No setting or secret.\n\nExample:\n  brain export backup.jsonl",
    )
    .action(async (file, options) => {
      // Refused before the work, and so that a mistyped path makes no folders.
      if (file && file !== "-") accessSync(dirname(resolve(file)), constants.W_OK);
      const ask = patiently(ownerClient(stateFolder(options.state)));
      const records: ExportRecord[] = [];
      for (let next: string | null = "keys"; next !== null; ) {
        const page: ExportPage = await ask(
          `/export?${new URLSearchParams({ after: next })}`,
          exportPageSchema,
        );
        records.push(...page.records);
        next = page.next;
        progress(next && `${records.length} records…`);
      }

      const header = {
        type: "brain-relay-export",
        format: EXPORT_FORMAT,
        release: version,
        at: iso(Date.now()),
      };
      const text = [header, ...records, { type: "end", records: records.length }]
        .map((line) => `${JSON.stringify(line)}\n`)
        .join("");
      if (!file || file === "-") return void process.stdout.write(text);
      writeFileSync(resolve(file), text, { mode: 0o600 });
      note(`Saved ${records.length} records in ${file}.`);
    });
}
