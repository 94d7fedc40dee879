import { catalog } from "./catalog.ts";

const options = {
  "-V, --version": "Print the version",
  "-h, --help": "Print this, or after a command, how it is used",
};

function section([title, rows]: [string, Record<string, string>]): string {
  return [`${title}:`, ...Object.entries(rows).map(([name, text]) => `  ${name.padEnd(15)}${text}`)].join(
    "\n",
  );
}

/** What `brain --help` prints. */
export function overview(): string {
  return `Usage: brain <command> [options]

Boot AI agents from a git repository of Markdown, gate what they do, and review
what they push.

${Object.entries({ ...catalog, Options: options })
  .map(section)
  .join("\n\n")}

Examples:
  brain new ~/brain && brain up --brain ~/brain --gitea
  brain connect claude
  brain explain "docker volume rm data"
`;
}
