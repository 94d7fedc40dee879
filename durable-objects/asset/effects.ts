import { messageOf } from "../../src/core/problem.ts";
import type { Effect } from "../../src/core/review/asset.ts";
import { log } from "../../src/services/log.ts";
import { type Env, inboxOf } from "../env.ts";
import type { AssetStore } from "./store.ts";

async function perform(effect: Effect, store: AssetStore, env: Env): Promise<void> {
  const { asset } = store;
  switch (effect.type) {
    case "index": {
      const history = store.unindexedHistory();
      const last = history.at(-1);
      // An earlier effect has sent the latest state already.
      if (!last) return;
      await inboxOf(env).index(asset, history);
      return store.markIndexed(last.seq);
    }
    case "notify":
      return inboxOf(env).notify(effect.notice);
    case "wake": {
      const repo = asset.id.match(/^deploy:(.+)$/)?.[1];
      if (repo) await env.REPOSITORY.getByName(repo.toLowerCase()).wake();
    }
  }
}

/** Performs the stored effects in order. Each can be repeated, and one that fails stays stored. */
export async function drainEffects(store: AssetStore, env: Env): Promise<void> {
  let [isInboxDown, hasFailed] = [false, false];
  for (const { seq, effect } of store.effects()) {
    // A notice that overtook its index entry would be dropped as out of date.
    if (isInboxDown && effect.type !== "wake") continue;
    try {
      await perform(effect, store, env);
      store.finishEffect(seq);
    } catch (error) {
      hasFailed = true;
      isInboxDown ||= effect.type !== "wake";
      log("asset.effect-failed", { asset: store.asset.id, effect: effect.type, cause: messageOf(error) });
    }
  }
  store.failures = hasFailed ? store.failures + 1 : 0;
}
