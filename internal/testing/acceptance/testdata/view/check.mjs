// Drives the chart view in Chromium. view_test.go gives the resource and the tool results on stdin.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";

const { modules, chromium, screenshots, html, markup, results } = await json(process.stdin);
const require = createRequire(join(modules, "index.js"));
const host = require("esbuild").buildSync({
  entryPoints: [join(import.meta.dirname, "host.mjs")], nodePaths: [modules], bundle: true, write: false,
}).outputFiles[0].text;
const browser = await require("puppeteer-core").launch({
  executablePath: chromium,
  pipe: true,
  args: [
    // Chromium's process sandbox does not start as root or in most containers. The frame's own still applies.
    "--no-sandbox",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    // This keeps the frame in the page's process, where its first request is already observed.
    "--disable-features=IsolateSandboxedIframes",
  ],
});
after(() => browser.close());

const HOUR = 3600_000;
const data = results.chart._meta["lumics/chart"];
const stamp = (at) => new Date(at).toISOString().slice(0, 16).replace("T", " ");

// open shows a result, and fails the test at its end if the page made a request or logged an error.
async function open(t, result, theme = "light") {
  const page = await browser.newPage();
  const trouble = [];
  page.on("request", (request) => trouble.push(`request: ${request.url()}`));
  page.on("pageerror", (error) => trouble.push(`exception: ${error}`));
  page.on("console", (message) => message.type() === "error" && trouble.push(`console: ${message.text()}`));
  t.after(async () => {
    await page.close();
    assert.deepEqual(trouble, []);
  });
  await page.setViewport({ width: 760, height: 480 });
  await page.addScriptTag({ content: host });
  await page.evaluate((html, theme) => mount(html, { theme }), html, theme);
  const frame = page.frames()[1];
  const view = {
    page,
    frame,
    texts: (selector) => frame.$$eval(selector, (all) => all.filter((e) => e.checkVisibility()).map((e) => e.textContent)),
    paper: () => frame.$eval("body", (body) => getComputedStyle(body).backgroundColor),
    // Messages keep their order, so the answer to a ping means that the view has handled those before it.
    async tell(method, params) {
      await page.evaluate(async (method, params) => {
        await bridge[method](params);
        await bridge.request({ method: "ping" });
      }, method, params);
      await view.fitted();
    },
    async fitted() {
      await frame.waitForFunction(() => innerHeight === Math.ceil(document.body.getBoundingClientRect().height));
      await frame.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
    },
    // moveTo points at a time of the whole window.
    async moveTo(at) {
      const axis = await frame.$eval("#drawing .rule", (rule) => rule.getBoundingClientRect().toJSON());
      await page.mouse.move(axis.left + axis.width * (at - data.from) / (data.to - data.from), axis.top - 100);
      await view.fitted();
    },
    async drag(from, to) {
      await view.moveTo(from);
      await page.mouse.down();
      await view.moveTo(to);
      await page.mouse.up();
    },
    shoot: (name) => screenshots && page.screenshot({ path: join(screenshots, `${name}.png`) }),
  };
  await view.tell("sendToolResult", result);
  return view;
}

const [spiky, gappy] = data.lines;
const peak = spiky.runs.flat().reduce((best, point) => (point[1] > best[1] ? point : best));

test("title, axes, legend, threshold and gaps", async (t) => {
  const view = await open(t, results.chart);
  assert.deepEqual(await view.texts("#title, #metric, #message"), ["Calculated.cpu on 2 devices", "Calculated.cpu"]);
  assert.deepEqual(await view.texts("#legend li"), [spiky.name, gappy.name, "threshold 85"]);
  assert.deepEqual(await view.texts("#caption"), [`Time (UTC), ${stamp(data.from)} to ${stamp(data.to)}`]);
  assert.ok((await view.texts(".time")).length >= 4);
  const heights = await view.frame.$$eval(".value", (all) => Object.fromEntries(all.map((e) => [e.textContent, e.getAttribute("y") - 4])));
  const threshold = await view.frame.$eval(".threshold", (line) => Number(line.getAttribute("y1")));
  assert.ok(Math.abs(threshold - (0.75 * heights[80] + 0.25 * heights[100])) < 1, "the threshold is at 85");
  assert.deepEqual(await view.frame.$$eval(".means", (all) => all.map((e) => e.querySelectorAll(".mean").length)), [1, 2]);
});

test("hover shows values, and none in a gap", async (t) => {
  const view = await open(t, results.chart);
  await view.moveTo(peak[0]);
  assert.equal((await view.texts("#tooltip div"))[0], `${stamp(peak[0])} UTC`);
  assert.ok(peak[1] > 90 && Math.abs((await view.texts("#tooltip b"))[0] - peak[1]) < 0.01);
  await view.moveTo(data.to - 7 * HOUR);
  assert.equal((await view.texts("#tooltip div"))[2], `${gappy.name}no data`);
  await view.page.mouse.move(5, 5);
  await view.frame.waitForSelector("#tooltip", { hidden: true });
});

test("arrow keys show values", async (t) => {
  const view = await open(t, results.chart);
  await view.frame.$eval("#plot", (plot) => plot.focus());
  await view.page.keyboard.press("ArrowRight");
  const [first] = await view.texts("#tooltip div");
  await view.page.keyboard.press("ArrowRight");
  assert.ok((await view.texts("#tooltip div"))[0] > first);
});

test("a drag either way zooms, a click does not, and reset undoes it", async (t) => {
  const view = await open(t, results.chart);
  const whole = await view.texts("#caption, .time, .value");
  const range = [data.to - 6 * HOUR, data.to - 2 * HOUR];
  await view.drag(range[0], range[0]);
  assert.deepEqual(await view.texts("#caption, .time, .value"), whole);
  for (const [start, end] of [range, range.toReversed()]) {
    await view.drag(start, end);
    const shown = (await view.texts("#caption"))[0].match(/[\d-]{10} [\d:]{5}/g).map((text) => Date.parse(`${text}Z`));
    shown.forEach((at, i) => assert.ok(Math.abs(at - range[i]) < HOUR / 10, `${stamp(at)} is not ${stamp(range[i])}`));
    await view.shoot("zoomed");
    await view.frame.click("#reset");
    assert.deepEqual(await view.texts("#caption, .time, .value"), whole);
  }
});

test("the theme follows the host", async (t) => {
  const view = await open(t, results.chart, "dark");
  await view.moveTo(peak[0]);
  await view.tell("sendHostContextChange", { locale: "de-DE" });
  assert.equal(await view.paper(), "rgb(28, 30, 34)");
  await view.shoot("dark");
  await view.tell("setHostContext", { theme: "light" });
  assert.equal(await view.paper(), "rgb(255, 255, 255)");
  await view.shoot("light");
});

test("a name stays text, and fits a narrow frame", async (t) => {
  const view = await open(t, results.markup);
  await view.page.setViewport({ width: 340, height: 480 });
  await view.fitted();
  await view.moveTo(peak[0]);
  assert.deepEqual(await view.texts("#title, #legend li, #tooltip .name"), [`Calculated.cpu on ${markup}`, markup, markup]);
  assert.equal(await view.frame.$("img"), null);
  assert.ok(await view.frame.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await view.shoot("narrow");
});

test("no chart, an error and a cancellation each show a line", async (t) => {
  const view = await open(t, results.plain);
  assert.deepEqual(await view.texts("#message, #chart"), ["This result has no chart."]);
  await view.tell("sendToolResult", results.chart);
  await view.tell("sendToolResult", results.failed);
  assert.deepEqual(await view.texts("#message, #chart"), [results.failed.content[0].text.split("\n")[0]]);
  assert.equal(await view.frame.$("img"), null);
  await view.tell("sendToolCancelled", {});
  assert.deepEqual(await view.texts("#message, #chart"), ["The call was cancelled."]);
});

test("teardown is answered, and an unknown request refused", async (t) => {
  const { page } = await open(t, results.chart);
  assert.equal(await page.evaluate(() => bridge.listTools({}).catch((error) => error.code)), -32601);
  assert.deepEqual(await page.evaluate(() => bridge.teardownResource({})), {});
});
