// Reads a run's files with real parsers: Chromium for HTML, SVG and XML, and markdown-it.
// It needs `wirefault` and `chromium` on PATH; CHROMIUM names another browser binary.

import assert from "node:assert/strict";
import { execSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import markdownIt from "markdown-it";
import { chromium } from "playwright-core";

const MARKUP =
  '"\'></pre></title></text>]]><img id=live src=x:><script>document.title="live"</script>' +
  "\n```\n# [link](x:) **bold** `<b id=live>` \\| a | b &amp;\u0000\u001b[31m\uffff\u202e";

const folder = mkdtempSync(join(tmpdir(), "wirefault-browser-"));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** @param {string} words @param {number} exitCode */
function wirefault(words, exitCode) {
  const run = spawnSync("wirefault", words.split(" "), { cwd: folder, encoding: "utf8" });
  assert.equal(run.status, exitCode, `${run.error ?? ""}${run.stdout}${run.stderr}`);
}

/** @param {string} name */
const read = (name) => readFileSync(join(folder, name), "utf8");

/**
 * Opens a file offline. `trouble` collects errors, and requests for anything else.
 * @param {string} name @param {import("playwright-core").BrowserContextOptions} options
 */
async function open(name, options = {}) {
  const page = await browser.newPage({ offline: true, ...options });
  const url = pathToFileURL(join(folder, name)).href;
  /** @type {string[]} */
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("request", (request) => request.url() === url || trouble.push(request.url()));
  await page.goto(url);
  return { page, trouble };
}

wirefault("run jcs --out good -- wirefault serve jcs", 0);
wirefault(
  "run mwp-sdk --cases 3 --out bad -- wirefault serve mwp-sdk --defect reason-in-message --defect reduces-s",
  1,
);
const report = JSON.parse(read("bad/report.json"));
Object.assign(report, {
  implementation: { name: MARKUP, version: MARKUP },
  suite: MARKUP,
  revision: MARKUP,
  problem: MARKUP,
  baseline: { mismatches: [{ check: MARKUP, message: MARKUP }] },
});
const failed = report.checks.find((/** @type {{verdict: string}} */ check) => check.verdict === "fail");
Object.assign(failed, {
  ...Object.fromEntries(["id", "message", "rule", "fix"].map((name) => [name, MARKUP])),
  ...Object.fromEntries(["basis", "codes", "notes"].map((name) => [name, [MARKUP]])),
  spread: { [MARKUP]: 3, other: 1 },
  samples: { [MARKUP]: [900, 1000, 1100], other: [2000, 2100, 2200] },
});
Object.assign(failed.findings[0], {
  ...Object.fromEntries(["case", "summary", "sent", "received", "saved"].map((name) => [name, MARKUP])),
  table: [[MARKUP], [MARKUP], ["````"]],
  trace: [{ milliseconds: 1, direction: "received", text: MARKUP }],
});
writeFileSync(join(folder, "markup.json"), JSON.stringify(report));
wirefault("report markup.json --out markup", 0);
wirefault("report markup.json markup.json bad --out matrix", 0);

test("the page leads with the claim, then the evidence, and needs no network", async () => {
  const { page, trouble } = await open("bad/report.html");
  assert.equal(await page.locator("h1 .standing").textContent(), "fail");
  assert.equal(await page.locator("main section").first().getAttribute("id"), "failures");
  const labels = await page.locator(".failure .evidence dt:visible").allTextContents();
  assert.deepEqual(labels.slice(0, 4), ["changed", "sent", "received", "wanted"]);
  assert.ok((await page.locator(".comparison tbody tr:visible").count()) > 1);
  assert.match(await page.locator("#clauses").innerText(), /fail\s+MWP-SDV-018/i);
  assert.deepEqual(trouble, []);
});

test("the page filters by verdict and by text", async () => {
  const { page } = await open("bad/report.html");
  const shown = (/** @type {string} */ part) => page.locator(`#checks .check:visible summary ${part}`);
  await page.getByRole("button", { name: "fail" }).click();
  assert.deepEqual([...new Set(await shown(".verdict").allTextContents())], ["fail"]);
  await page.getByRole("searchbox").fill("COLLAPSE/verify");
  assert.deepEqual(await shown(".id").allTextContents(), ["mwp-sdk/collapse/verify"]);
  await page.getByRole("searchbox").fill("no such words anywhere xyzzy");
  assert.ok(await page.locator("#nothing").isVisible());
});

test("the pages fit a phone and follow dark mode", async () => {
  for (const name of ["bad/report.html", "markup/report.html", "matrix/matrix.html"]) {
    const { page } = await open(name, { viewport: { width: 360, height: 740 } });
    await page.locator("details").evaluateAll((all) => all.forEach((one) => one.setAttribute("open", "")));
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, name);
    const red = () => page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)));
    assert.ok((await red()) > 200);
    await page.emulateMedia({ colorScheme: "dark" });
    assert.ok((await red()) < 50);
  }
});

test("the plots draw each bucket and each cause", async () => {
  const { page } = await open("markup/report.html");
  assert.match(await page.locator("#generated").innerText(), /other\s+1/);
  const medians = await page.locator("#timing svg line").evaluateAll((lines) =>
    lines.map((line) => line.getBoundingClientRect().x),
  );
  assert.ok(medians.length === 2 && medians[0] + 100 < medians[1]);
});

test("markup from a target stays text in HTML", async () => {
  for (const name of ["markup/report.html", "matrix/matrix.html"]) {
    const { page, trouble } = await open(name);
    assert.equal(await page.locator("#live, img").count(), 0);
    assert.equal(await page.locator("script").count(), 1);
    assert.match(await page.locator("body").innerText(), /<img id=live src=x:>/);
    assert.deepEqual(trouble, []);
  }
});

test("markup from a target stays text in Markdown", async () => {
  for (const name of ["markup/summary.md", "matrix/matrix.md"]) {
    writeFileSync(join(folder, "rendered.html"), markdownIt({ html: true }).render(read(name)));
    const { page } = await open("rendered.html");
    assert.equal(await page.locator("#live, img, script, a, h1, strong:text-is('bold')").count(), 0);
    const cell = page.locator("td").filter({ hasText: "id=live" }).first();
    assert.match((await cell.textContent()) ?? "", /a \| b/);
  }
});

test("junit.xml is well formed, and counts as the report does", async () => {
  const { page } = await open("good/report.html");
  const count = (/** @type {string} */ name, /** @type {string} */ selector) =>
    page.evaluate(
      ([xml, wanted]) => new DOMParser().parseFromString(xml, "text/xml").querySelectorAll(wanted).length,
      [read(name), selector],
    );
  assert.equal(await count("markup/junit.xml", "parsererror, img, script"), 0);
  /** @type {{verdict: string}[]} */
  const checks = JSON.parse(read("bad/report.json")).checks;
  assert.equal(await count("bad/junit.xml", "testcase"), checks.length);
  for (const [element, verdict] of [["failure", "fail"], ["skipped", "skipped"]]) {
    const wanted = checks.filter((check) => check.verdict === verdict).length;
    assert.equal(await count("bad/junit.xml", element), wanted);
  }
});

test("the badge is green only for a pass, and holds its text", async () => {
  for (const name of ["good", "bad", "markup"]) {
    const { page } = await open(`${name}/badge.svg`);
    const badge = await page.evaluate(() => ({
      elements: document.querySelectorAll("parsererror, img, script").length,
      fill: getComputedStyle([...document.querySelectorAll("g rect")][1]).fill,
      edges: [...document.querySelectorAll("text, svg")].map((part) => part.getBoundingClientRect().right),
    }));
    const [red, green] = (badge.fill.match(/\d+/g) ?? []).map(Number);
    assert.equal(badge.elements, 0);
    assert.equal(green > red, name === "good");
    assert.equal(Math.max(...badge.edges), badge.edges[0]);
  }
});
