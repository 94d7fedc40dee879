import { DurableObject } from "cloudflare:workers";
import type { Env } from "./env.ts";

export class Repository extends DurableObject<Env> {
  async wake(): Promise<void> {
    await this.ctx.storage.setAlarm(Date.now());
  }
}
