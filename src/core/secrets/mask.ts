import { providerTokens } from "./providers.ts";
import { shapedSecrets } from "./shapes.ts";

export type Secret = { kind: string; start: number; end: number };

/** One plain word, so a masked command parses as it did. */
export const MASK = "_MASKED_";

/** A token has no whitespace or shell syntax. The providers' rules see only such runs, which keeps them linear. */
const run = /[\w+/=.:-]{20,2048}/g;

/** Most text has neither a long run nor a word that a secret follows, and needs no closer look. */
const hint = /[\w+/=.:-]{20}|[=:]|bearer|--\w| -[pa]/i;

function providerSecrets(text: string): Secret[] {
  return [...text.matchAll(run)].flatMap(({ index, 0: piece }) => {
    if (!/[\w+-]{16}/.test(piece)) return [];
    return providerTokens(piece).flatMap(({ kind, start, end }) => {
      // A rule may report the name or the host before its token as well. Those stay.
      const lead =
        /^(?:https?:\/\/[^/]+\/(?:services\/)?|[\w/.:-]*(?:token|key)=)/i.exec(piece.slice(start, end))?.[0]
          .length ?? 0;
      return /secret_?access/i.test(piece.slice(start, end))
        ? []
        : { kind, start: index + start + lead, end: index + end };
    });
  });
}

/** The secrets in a text, in order and without overlap. Each range holds the value alone. */
export function findSecrets(text: string): Secret[] {
  if (!hint.test(text)) return [];
  const secrets: Secret[] = [];
  for (const secret of [...providerSecrets(text), ...shapedSecrets(text)].sort((a, b) => a.start - b.start)) {
    const last = secrets.at(-1);
    if (last && secret.start < last.end) last.end = Math.max(last.end, secret.end);
    else secrets.push(secret);
  }
  return secrets;
}

/**
 * The text with each secret's value replaced. A command, a path or a host is never hidden.
 *
 * @example maskSecrets("API_TOKEN=4f9a8c7e21 ./deploy.sh") // "API_TOKEN=_MASKED_ ./deploy.sh"
 */
export function maskSecrets(text: string): string {
  let masked = "";
  let at = 0;
  for (const { start, end } of findSecrets(text)) {
    masked += text.slice(at, start) + MASK;
    at = end;
  }
  return masked + text.slice(at);
}
