import type { Child } from "hono/jsx";
import { version } from "../../core/version.ts";

const headers = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy":
    "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  "x-frame-options": "DENY",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
};

export type Page = { title: string; content: Child; status?: number };

/** A whole page. Its addresses are relative, so the Worker may sit under a path behind a proxy. */
export function respond({ title, content, status = 200 }: Page): Response {
  const page = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="color-scheme" content="light dark" />
        <title>{`${title} · brain-relay`}</title>
        <link rel="icon" href="data:," />
        <link rel="stylesheet" href={`../static/pages.css?v=${version}`} />
      </head>
      <body>
        <header class="brand">brain-relay</header>
        <main>{content}</main>
      </body>
    </html>
  );
  return new Response(`<!doctype html>${page.toString()}`, { status, headers });
}
