import { DurableObject } from "cloudflare:workers";
import { type AssetView, viewOf } from "../src/core/gate/answer.ts";
import type { Status } from "../src/core/gate/protocol.ts";
import type { Detail } from "../src/core/review/api.ts";
import type { AssetRecord, Decision, Event, Outcome } from "../src/core/review/asset.ts";
import { nextAlarm, transition } from "../src/core/review/cycle.ts";
import { statusOf } from "../src/core/review/status.ts";
import { type Subject, termsOf } from "../src/core/review/subject.ts";
import { backOff, MINUTE, SECOND } from "../src/core/time.ts";
import { drainEffects } from "./asset/effects.ts";
import { AssetStore } from "./asset/store.ts";
import { type Env, settingsOf } from "./env.ts";

/** One asset's review state. The rules are `transition`'s; this loads, stores and sets the alarm. */
export class Asset extends DurableObject<Env> {
  readonly #store: AssetStore = new AssetStore(this.ctx);
  readonly #waiters = new Set<() => void>();
  #draining: Promise<void> = Promise.resolve();

  view(): AssetView {
    return viewOf(this.#current());
  }

  async use(at: number, by: string): Promise<AssetView> {
    await this.#act({ type: "use", at, by, grace: settingsOf(this.env).BRAIN_GRACE_SECONDS * SECOND });
    return this.view();
  }

  /** Spends the grant for a subject if there is one; else opens its request, or finds it open. */
  ask(subject: Subject, insists = false): Promise<Outcome> {
    const nonce = crypto.randomUUID().slice(-10);
    return this.#act({ type: "ask", terms: termsOf(subject), nonce, insists }, subject);
  }

  withdraw(): Promise<Outcome> {
    return this.#act({ type: "withdraw" });
  }

  decide(decision: Decision): Promise<Outcome> {
    return this.#act({ ...decision, type: "decide" });
  }

  /** The state of a request, or of the asset itself. While it is pending, waits up to `patience` for a change. */
  async status(id: string, patience = 0): Promise<Status | undefined> {
    if (patience > 0 && statusOf(this.#current(), id)?.state === "pending") {
      const { promise, resolve } = Promise.withResolvers<void>();
      const timer = setTimeout(() => resolve(), patience);
      this.#waiters.add(resolve);
      await promise;
      this.#waiters.delete(resolve);
      clearTimeout(timer);
    }
    return statusOf(this.#current(), id);
  }

  detail(id?: string): Detail {
    const { id: asset, version, standing, requests } = this.#current();
    const request = requests.find((request) => request.id === id) ?? null;
    const subject = (request && this.#store.subjectOf(request.id)) ?? null;
    const history = this.#store.latestHistory(20);
    return { asset, version, standing, request, subject, approvedPolicy: this.approvedPolicy(), history };
  }

  /** On the asset `policy`: the content that the owner has approved. */
  approvedPolicy(): string | null {
    const approved = this.#current().requests.find(({ grant }) => grant?.state === "open");
    const subject = approved && this.#store.subjectOf(approved.id);
    return subject?.kind === "policy" ? subject.content : null;
  }

  override async alarm(): Promise<void> {
    this.#apply({ type: "tick" });
    await this.#drain();
  }

  #current(): AssetRecord {
    this.#apply({ type: "tick" });
    return this.#store.asset;
  }

  /** Nothing is awaited between loading and storing, so racing calls take turns. */
  #apply(event: Event, subject?: Subject): { outcome: Outcome; hasEffects: boolean } {
    const step = transition(this.#store.asset, event, Date.now());
    const hasEffects = step.effects.length > 0;
    if (hasEffects) {
      this.#store.save(step, subject);
      // Written with the step, so the effects are performed even if this object dies now.
      void this.ctx.storage.setAlarm(Date.now() + SECOND);
      for (const wake of this.#waiters) wake();
    }
    return { outcome: step.outcome, hasEffects };
  }

  async #act(event: Event, subject?: Subject): Promise<Outcome> {
    const { outcome, hasEffects } = this.#apply(event, subject);
    // The inbox is as a rule up to date when the caller is answered, but a slow one delays no answer.
    if (hasEffects) await Promise.race([this.#drain(), scheduler.wait(SECOND)]);
    return outcome;
  }

  #drain(): Promise<void> {
    const drain = async (): Promise<void> => {
      await drainEffects(this.#store, this.env);
      const retryAt =
        this.#store.effects().length > 0 ? Date.now() + backOff(this.#store.failures, 5 * MINUTE) : Infinity;
      const next = Math.min(retryAt, nextAlarm(this.#store.asset) ?? Infinity);
      await (next === Infinity ? this.ctx.storage.deleteAlarm() : this.ctx.storage.setAlarm(next));
    };
    this.#draining = this.#draining.then(drain, drain);
    return this.#draining;
  }
}
