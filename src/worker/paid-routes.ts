import { Problem } from "../core/problem.ts";
import type { WorkerHandlers } from "./handlers.ts";

function notServed(): never {
  throw new Problem(501, "This key may use this route, but this release does not serve it.");
}

export const paidHandlers: WorkerHandlers<
  "GET /visualize" | "GET /infra" | "PUT /brain/:path{.+}" | "GET /tier"
> = {
  "GET /visualize": notServed,
  "GET /infra": notServed,
  "PUT /brain/:path{.+}": notServed,
  "GET /tier": ({ get, json }) => json({ role: get("key").role, plan: get("key").plan }),
};
