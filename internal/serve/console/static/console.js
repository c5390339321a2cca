// What every page shares. Markup asks for it by attribute:
//   data-load="URL"       the element is filled from URL, with a loading and a failed state
//   data-refresh="URL"    the same, for an element that comes filled
//   data-again="SECONDS"  on a child of either: it is filled again after that long, and until that works; data-from gives another URL for that
//   data-into="ID"        on a form: it is sent in the background, and the reply fills that element
//   data-watch="ID ID"    on such a form: those data-load elements are filled each second until the reply comes, and then once more
//   data-done             on such a form: a reply that is no failure heads the page, and each data-live element is filled again
//   data-pending="TEXT"   on its button: TEXT stands in the reply's place meanwhile
//   data-dialog="URL"     on a button: it opens a dialog that is filled from URL, and that a data-close button closes
// controls.js and charts.js have the rest. A reply that has a Console-Location header loads that page.
import "/static/charts.js";
import "/static/controls.js";
import { call } from "/static/session.js";

const element = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });
const pause = (seconds) => new Promise((done) => setTimeout(done, seconds * 1000));
// For each element that is filled: its latest request, its timer and its markup.
const latest = new WeakMap(), timers = new WeakMap(), markup = new WeakMap();

function open(path) {
  // A reload keeps the place on the page.
  if (path === location.pathname + location.search) location.reload();
  else location.assign(path);
}

async function fill(target, url, options = {}) {
  const turn = {};
  latest.set(target, turn);
  target.setAttribute("aria-busy", "true");
  try {
    const reply = await call(url, options);
    if (reply.headers.has("Console-Location")) return open(reply.headers.get("Console-Location"));
    const text = await reply.text();
    // A button that is replaced while it is pressed gets no click.
    while (target.matches(":active")) await pause(0.1);
    if (latest.get(target) === turn) show(target, text);
  } catch (error) {
    if (latest.get(target) === turn && !target.dataset.refresh) showFailure(target, error.message);
  } finally {
    if (latest.get(target) === turn) {
      target.removeAttribute("aria-busy");
      keepCurrent(target);
    }
  }
}

const marker = (target) => target.querySelector(":scope > [data-again]")?.dataset;
const source = (target) => target.dataset.load ?? target.dataset.refresh;
const refill = (target, options) => fill(target, marker(target)?.from ?? source(target), options);

function keepCurrent(target) {
  const seconds = marker(target)?.again ?? (timers.has(target) && 10);
  clearTimeout(timers.get(target));
  if (seconds) timers.set(target, setTimeout(() => target.isConnected && !document.hidden && refill(target), seconds * 1000));
}

document.addEventListener("visibilitychange", () => {
  if (!document.hidden) for (const target of document.querySelectorAll("[data-load], [data-refresh]")) if (timers.has(target)) refill(target);
});

// A failure that the page already shows is not shown again.
function offerRetry(target) {
  // Only where a part keeps itself current is an incomplete answer likely to pass.
  const notice = target.querySelector(":scope > .notice.bad, :scope > [data-again] ~ .doubts");
  if (!notice || !target.dataset.load) return;
  const words = (of) => of.firstChild.textContent;
  notice.hidden = notice.matches(".bad") && [...document.querySelectorAll(".notice.bad")].some((other) => other !== notice && !other.hidden && words(other) === words(notice));
  notice.insertBefore(element("button", "retry", "Try again"), notice.querySelector(":scope > :is(details, ul)"));
}

function say(target, className, role, text) {
  markup.delete(target);
  target.replaceChildren(Object.assign(element("p", className, text), { role }));
}

function showFailure(target, text) {
  say(target, "notice bad", "alert", text);
  offerRetry(target);
}

export function bringForward(part) {
  part?.focus({ preventScroll: true });
  part?.scrollIntoView({ block: "nearest" });
}

function show(target, html) {
  if (timers.has(target) && markup.get(target) === html) return;
  markup.set(target, html);
  const focused = target.contains(document.activeElement) && document.activeElement.id;
  const unfolded = [...target.querySelectorAll("details[id][open]")].map(({ id }) => id);
  target.innerHTML = html;
  for (const id of unfolded) document.getElementById(id)?.setAttribute("open", "");
  const heading = target.querySelector("h1");
  if (heading) document.title = `${heading.textContent} · Lumics console`;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  bringForward([...target.querySelectorAll("[autofocus]")].pop());
  offerRetry(target);
  loadWithin(target);
  const anchor = document.getElementById(location.hash.slice(1));
  // What arrives above the anchor moves it.
  if (anchor && !timers.has(target) && target.dataset.load && !scrolled) anchor.scrollIntoView();
}

let scrolled = false;
for (const sign of ["wheel", "pointerdown", "keydown"]) addEventListener(sign, () => (scrolled = true), { once: true, passive: true });

function load(target) {
  if (target.dataset.waiting !== "") say(target, "loading", "status", target.dataset.waiting ?? "Loading…");
  refill(target);
}

export const loadWithin = (root) => root.querySelectorAll("[data-load]").forEach(load);

async function watch(target, sending) {
  const replied = sending.then(() => true);
  while (!(await Promise.race([replied, pause(1)]))) if (!target.hasAttribute("aria-busy")) await refill(target);
  await refill(target);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.into) return;
  event.preventDefault();
  if (form.hasAttribute("aria-busy")) return;
  const fields = new FormData(form, event.submitter);
  const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields);
  form.setAttribute("aria-busy", "true");
  const target = document.getElementById(form.dataset.into);
  const sending = fill(target, form.getAttribute("action"), { method: "POST", body });
  // A part that keeps itself current goes on doing so while the reply is awaited, even if this has replaced its own request.
  if (timers.has(target)) keepCurrent(target);
  if (event.submitter?.dataset.pending) say(target, "notice", "status", event.submitter.dataset.pending);
  for (const id of form.dataset.watch?.split(" ") ?? []) watch(document.getElementById(id), sending);
  await sending;
  form.removeAttribute("aria-busy");
  if ("done" in form.dataset && !target.querySelector(".notice.bad")) conclude(target);
});

const dialog = document.getElementById("dialog");

function conclude(reply) {
  document.getElementById("said").replaceChildren(...reply.childNodes);
  dialog.close();
  for (const target of document.querySelectorAll("[data-live]")) fill(target, source(target));
}

// The second click of a double one may land on a button that has only just come there.
document.addEventListener("click", (event) => event.detail > 1 && event.target.closest("button")?.form?.dataset.into && event.preventDefault());

document.addEventListener("click", async ({ target }) => {
  if (target.closest(".retry")) {
    for (const { parentElement } of document.querySelectorAll(".retry")) refill(parentElement.closest("[data-load]"), { retry: true });
    // The controls that load without a word fail without one too.
    for (const control of document.querySelectorAll('[data-waiting=""]')) refill(control);
  }
  if (target.closest("[data-close]")) dialog.close();
  if (target.closest("#said") && !target.closest("a")) target.closest("#said").replaceChildren();
  const asked = target.closest("[data-dialog]")?.dataset.dialog;
  if (asked) {
    await fill(dialog, asked);
    dialog.showModal();
  }
});

loadWithin(document);
document.querySelectorAll("[data-refresh]").forEach(keepCurrent);
