// The conversation lives on the server, which also writes its markup. This follows it, and posts what the person does.
import { bringForward, loadWithin } from "/static/console.js";
import { call, unreachable } from "/static/session.js";

const byId = (id) => document.getElementById(id);
const pause = (ms) => new Promise((done) => setTimeout(done, ms));
const draftKey = "lumics-console-draft";
const switchesKey = "lumics-console-switches";
const blobAt = async (url) => URL.createObjectURL(await (await call(url)).blob());

if (byId("chat")) start();

function start() {
  const question = byId("question"), entries = byId("entries"), refusal = byId("refusal"), transcript = byId("transcript");
  const { provider } = byId("chat").dataset;
  let state = { conversation: "", revision: 0 };
  let sending = false, attached = null;
  const loaded = Promise.withResolvers();

  const refuse = (text) => Object.assign(refusal, { textContent: text, hidden: !text });
  const setDraft = (text) => sessionStorage.setItem(draftKey, (question.value = text));
  const toEnd = () => transcript.scrollTo(0, transcript.scrollHeight);
  const nearEnd = (allowing = 0) => transcript.scrollHeight - transcript.scrollTop - transcript.clientHeight < allowing + 80;

  async function post(action, fields = {}) {
    await loaded.promise;
    const body = fields.file ? new FormData() : new URLSearchParams();
    for (const field of Object.entries({ provider, conversation: state.conversation, model: byId("model")?.value ?? "", ...fields })) body.append(...field);
    refuse("");
    return call(`/chat/${action}`, { method: "POST", body }).then(() => true, (error) => !refuse(error.message));
  }

  function setAttached(file) {
    attached = file;
    byId("attached").hidden = !file;
    byId("attached-name").textContent = file ? `Attached: ${file.name}` : "";
  }

  // The file is read now, since a browser will not send one that has changed since it was chosen.
  async function attach([file, another]) {
    const { accept, dataset } = byId("file"), types = accept.split(",");
    if (!file) return;
    if (another) return refuse("Attach one file to a question.");
    if (!types.some((type) => file.name.toLowerCase().endsWith(type))) return refuse(`"${file.name}" cannot be attached. Save it as one of ${types.join(", ")}.`);
    if (file.size > Number(dataset.most)) return refuse(dataset.tooLarge);
    try {
      setAttached(new File([await file.arrayBuffer()], file.name));
      refuse("");
      question.focus();
    } catch {
      refuse(`"${file.name}" cannot be read. Close any program that has locked it, and attach it again.`);
    }
  }

  async function draw(image) {
    image.onload = () => URL.revokeObjectURL(image.src);
    await blobAt(image.dataset.chart).then((address) => (image.src = address), (error) => refuse(error.message));
  }

  function place({ id, html }) {
    const holder = Object.assign(document.createElement("template"), { innerHTML: html });
    const fresh = holder.content.firstElementChild, old = byId(`entry-${id}`);
    fresh.querySelectorAll("img[data-chart]").forEach(draw);
    loadWithin(fresh);
    if (!old) return entries.append(fresh);
    const focused = old.contains(document.activeElement) && document.activeElement;
    if (old.querySelector(":scope > details[open]")) fresh.querySelector("details").open = true;
    old.replaceWith(fresh);
    if (focused) (byId(focused.id) ?? question).focus({ preventScroll: true });
  }

  function show(next) {
    if (next.profile !== document.body.dataset.profile) return location.reload();
    const following = nearEnd();
    if (Number(sessionStorage.getItem(switchesKey) ?? next.switches) !== next.switches) setDraft("");
    sessionStorage.setItem(switchesKey, next.switches);
    if (next.conversation !== state.conversation) {
      entries.replaceChildren();
      if (!question.value) setDraft(next.draft);
    }
    next.entries.forEach(place);
    const empty = !entries.children.length;
    const ended = state.busy && !next.busy && !next.unfinished && !empty;
    if (document.activeElement === byId("stop") && !next.busy) question.focus();
    byId("welcome").hidden = !empty;
    byId("clear").disabled = empty;
    byId("send").hidden = next.busy;
    byId("stop").hidden = !next.busy;
    byId("resume").hidden = !next.unfinished;
    byId("resume").textContent = entries.lastElementChild?.matches(".entry-failure") ? "Try again" : "Go on";
    byId("tokens").textContent = empty ? "" : next.tokens;
    const status = byId("status"), text = next.waiting ? "A change waits for your approval." : next.busy ? "Working…" : ended ? "Answered." : "";
    status.className = next.busy && !next.waiting ? "loading" : "unseen";
    if (status.textContent !== text) status.textContent = text;
    if (following && next.entries.length) toEnd();
    // The plan takes the focus, and not its button, so that a stray Enter approves nothing.
    if (next.waiting && next.entries.length && !question.value.trim()) bringForward(byId("changed") ?? entries.querySelector(".plan"));
    state = next;
    loaded.resolve();
  }

  // A hidden tab asks for nothing, since a browser allows a host only a few connections.
  async function follow() {
    for (;;) {
      while (document.hidden) await new Promise((seen) => document.addEventListener("visibilitychange", seen, { once: true }));
      try {
        const query = new URLSearchParams({ provider, conversation: state.conversation, revision: state.revision });
        show(await (await call(`/chat/state?${query}`, { anyProfile: true })).json());
        if (refusal.textContent === unreachable) refuse("");
        if (state.busy) await pause(50);
      } catch (error) {
        refuse(error.message);
        await pause(3000);
      }
    }
  }

  question.value = sessionStorage.getItem(draftKey) ?? "";
  question.addEventListener("input", () => sessionStorage.setItem(draftKey, question.value));
  question.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    byId("ask").requestSubmit();
  });
  document.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && state.busy && post("stop"));

  byId("ask").addEventListener("submit", async (event) => {
    event.preventDefault();
    const text = question.value, file = attached;
    if (sending || (!text.trim() && !file)) return;
    sending = true;
    if (await post("ask", { question: text, ...(file && { file }) })) {
      if (attached === file) setAttached(null);
      if (question.value.startsWith(text)) setDraft(question.value.slice(text.length).trimStart());
      toEnd();
    }
    sending = false;
  });

  byId("models").addEventListener("change", () => post("model"));

  byId("file").addEventListener("change", async ({ target }) => {
    await attach(target.files);
    target.value = "";
  });
  for (const type of ["dragover", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      if (type === "drop") attach(event.dataTransfer.files);
    });
  }

  // The second click of a double one may land on a button that has only just come there, as Stop does in place of Send.
  for (const type of ["mousedown", "click"]) {
    byId("chat").addEventListener(type, (event) => {
      if (event.detail < 2 || !event.target.closest("button")) return;
      event.preventDefault();
      event.stopPropagation();
    }, true);
  }

  entries.addEventListener("submit", (event) => {
    event.preventDefault();
    post("decide", { ticket: event.target.dataset.ticket, approve: event.submitter.value });
  });

  // A chart's height is known only once it has loaded.
  entries.addEventListener("load", ({ target }) => nearEnd(target.height) && toEnd(), true);

  byId("chat").addEventListener("click", async (event) => {
    const control = event.target.closest("button");
    if (!control) return;
    if (["stop", "resume", "clear"].includes(control.id)) {
      if (control.id === "clear") {
        setDraft("");
        setAttached(null);
      }
      question.focus();
      post(control.id);
    } else if (control.id === "attach") {
      byId("file").click();
    } else if (control.id === "detach") {
      setAttached(null);
      question.focus();
    } else if (control.hasAttribute("data-example")) {
      setDraft(control.textContent);
      question.focus();
    } else if (control.dataset.file) {
      try {
        const href = await blobAt(control.value);
        Object.assign(document.createElement("a"), { href, download: control.dataset.file }).click();
        setTimeout(() => URL.revokeObjectURL(href), 60000);
      } catch (error) {
        refuse(error.message);
      }
    }
  });

  follow();
}
