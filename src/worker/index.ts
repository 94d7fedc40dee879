import { DurableObject } from "cloudflare:workers";
export class Asset extends DurableObject {}
export class Inbox extends DurableObject {}
export class Repository extends DurableObject {}
export default { fetch: (): Response => new Response(null, { status: 503 }) };
