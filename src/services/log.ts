import { maskSecrets } from "../core/secrets/mask.ts";

/**
 * One line of JSON in the Worker's log. Pass ids and causes, never a link or an address with a secret.
 *
 * @example log("run.parked", { run: id, cause: messageOf(error) })
 */
export function log(event: string, fields: Record<string, string | number | boolean> = {}): void {
  const masked = Object.entries(fields).map(([name, value]) => [
    name,
    typeof value === "string" ? maskSecrets(value) : value,
  ]);
  console.log(JSON.stringify({ at: new Date().toISOString(), event, ...Object.fromEntries(masked) }));
}
