import type { JSX } from "hono/jsx/jsx-runtime";
import type { Detail } from "../../core/review/api.ts";
import { diffLines } from "../../core/review/diff.ts";
import { titleOfAsset } from "../../core/review/ids.ts";
import type { Page } from "./page.tsx";
import { Banner, History, Verbatim } from "./parts.tsx";

const classes: Record<string, string> = { "+": "good", "-": "bad", "@": "aside" };

export function Diff({ change }: { change: NonNullable<Detail["change"]> }): JSX.Element {
  return (
    <pre class="diff">
      {diffLines(change).map((line) => (
        <span class={classes[line.charAt(0)]}>
          <Verbatim text={line} />
        </span>
      ))}
    </pre>
  );
}

/** A document's unreviewed writes, as one change. Its form posts to the inbox. */
export function documentPage({ asset, version, change, history }: Detail, now: number): Page {
  const content = (
    <>
      <h1>
        <Verbatim text={titleOfAsset(asset)} />
      </h1>
      {change ? (
        <form method="post" action="?" class="card">
          <h2>Committed, and not yet reviewed</h2>
          <Diff change={change} />
          <input type="hidden" name="item" value={`${version}:${asset}`} />
          <div class="buttons">
            <button type="submit" name="decision" value="reject">
              Roll back
            </button>
            <button type="submit" name="decision" value="approve" class="primary">
              Keep
            </button>
          </div>
        </form>
      ) : (
        <Banner tone="plain" title="No write is waiting for review" />
      )}
      <History asset={asset} entries={history} now={now} />
      <a class="more" href="?">
        Back to the inbox
      </a>
    </>
  );
  return { title: "Review a document", content };
}
