// The graph page at 2,000 documents against the same page at 20, on a real Worker and Gitea.
import type { Browser, Page } from "playwright-core";
import { launchBrowser } from "../../support/browser.ts";
import { Forge } from "../../support/forge.ts";
import { largeBrain } from "../../support/large-brain.ts";
import { Relay } from "../../support/relay.ts";
import { until } from "../../support/until.ts";
import { type Figure, interleaved } from "../measure.ts";

const SIZES = [20, 2000];
const FRAMES = 10;

async function openGraph(browser: Browser, { url, settings }: Relay): Promise<Page> {
  const headers = { authorization: `Bearer ${settings.BRAIN_OWNER_KEY}` };
  await until(
    "the index",
    async () => (await fetch(`${url}/visualize`, { headers })).status === 200,
    600_000,
  );
  const page = await browser.newPage({
    viewport: { width: 1280, height: 800 },
    extraHTTPHeaders: headers,
    reducedMotion: "reduce",
  });
  await page.goto(`${url}/visualize`);
  await page.waitForSelector("#map canvas");
  return page;
}

function painted(page: Page): Promise<unknown> {
  return page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
}

/** Chromium delivers one move a frame, so each step waits for a frame. */
async function drag(page: Page): Promise<void> {
  await page.mouse.move(520, 600, { steps: FRAMES / 2 });
  await page.mouse.move(420, 600, { steps: FRAMES / 2 });
}

async function compare(
  name: string,
  pages: Page[],
  atMost: number,
  steps: number,
  act: (page: Page) => Promise<unknown>,
): Promise<Figure> {
  const [small = 0, large = 0] = await interleaved(
    9,
    pages.map((page) => () => act(page)),
  );
  const detail = `${(large / steps).toFixed(0)} ms against ${(small / steps).toFixed(0)} ms`;
  return {
    name: `${name}, 2,000 documents against 20`,
    value: large / small,
    unit: "×",
    target: { atMost },
    detail,
  };
}

async function measure(pages: Page[]): Promise<Figure[]> {
  for (const page of pages) {
    await page.mouse.move(420, 600);
    await page.mouse.down();
  }
  const dragging = await compare("A frame of a drag", pages, 2, FRAMES, drag);
  for (const page of pages) await page.mouse.up();

  const showing = (fragments: string[]) => async (page: Page) => {
    for (const fragment of fragments) {
      await page.evaluate(`location.hash = "${fragment}"`);
      await painted(page);
    }
  };
  return [
    dragging,
    await compare("Lighting a level", pages, 3, 2, showing(["level=NO", "level=SEMI"])),
    await compare("A search", pages, 3, 2, showing(["search=co", "search=coach"])),
  ];
}

export async function run(): Promise<Figure[]> {
  const [forge, browser] = await Promise.all([Forge.start(), launchBrowser()]);
  const workers: Relay[] = [];
  try {
    for (const size of SIZES)
      workers.push(await Relay.start(await forge.repository(largeBrain(size)), { isDirect: true }));
    return await measure(await Promise.all(workers.map((worker) => openGraph(browser, worker))));
  } finally {
    await browser.close();
    for (const worker of workers) await worker.remove();
    await forge.remove();
  }
}
