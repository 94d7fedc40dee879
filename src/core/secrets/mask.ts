export type Secret = { kind: string; start: number; end: number };

const token = /\b(?:gh[pousr]_\w{36}|AKIA[A-Z0-9]{16})\b/g;

/** The secrets in a text, in order and without overlap. */
export function findSecrets(text: string): Secret[] {
  return [...text.matchAll(token)].map(({ index, 0: value }) => ({
    kind: "token",
    start: index,
    end: index + value.length,
  }));
}

export function maskSecrets(text: string): string {
  return text.replace(token, "_MASKED_");
}
