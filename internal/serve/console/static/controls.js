// The controls that fill nothing:
//   data-submit           on a select: a choice sends its form
//   data-company          on a select: a choice opens this page, or else Home, in that company
//   data-zone             on a select: a choice is kept, and the page is shown in that zone
//   data-copy="ID"        on a button: it copies that element's text
//   data-download="URL"   on a button: it saves that file
import { call } from "/static/session.js";

const keep = (name, value) => (document.cookie = `lumics-console-${name}=${value}; path=/; max-age=31536000; samesite=strict`);

function switchCompany(company) {
  const now = new URLSearchParams(location.search);
  // A record, a site or a type belongs to the company that is left.
  const kept = now.has("id") ? [] : [...now].filter(([name]) => ["lookback", "from", "to", "q"].includes(name));
  location.assign(`${now.has("id") ? "/" : location.pathname}?${new URLSearchParams([...kept, ["company", company]])}`);
}

document.addEventListener("change", ({ target }) => {
  if ("submit" in target.dataset) target.form.requestSubmit();
  if ("company" in target.dataset) switchCompany(target.value);
  if ("zone" in target.dataset) {
    keep("zone", target.value === "browser" ? Intl.DateTimeFormat().resolvedOptions().timeZone : target.value);
    location.reload();
  }
});

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  keep("theme", (root.dataset.theme = dark ? "light" : "dark"));
}

async function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  button.textContent = await navigator.clipboard.writeText(source.textContent).then(() => "Copied", () => "Selected: copy it by hand");
  setTimeout(() => (button.textContent = "Copy"), 2500);
}

async function download(button) {
  button.disabled = true;
  try {
    const reply = await call(button.dataset.download);
    const href = URL.createObjectURL(await reply.blob());
    Object.assign(document.createElement("a"), { href, download: decodeURIComponent(reply.headers.get("Console-File")) }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  } catch (error) {
    document.getElementById("said").replaceChildren(Object.assign(document.createElement("p"), { className: "notice bad", textContent: error.message }));
  }
  button.disabled = false;
}

document.addEventListener("click", ({ target }) => {
  for (const [selector, act] of [["#theme", switchTheme], ["[data-copy]", copy], ["[data-download]", download]]) {
    if (target.closest(selector)) act(target.closest(selector));
  }
  for (const popover of document.querySelectorAll(".popover[open]")) popover.open = popover.contains(target);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.name === "sql") event.target.form.requestSubmit(document.getElementById("run"));
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, textarea, select")) return;
  event.preventDefault();
  document.getElementById("search").select();
});

// A file that is dropped anywhere on the page goes to its file field.
for (const name of ["dragover", "drop"]) {
  document.addEventListener(name, (event) => {
    const field = document.querySelector(".drop input");
    if (!field || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (name === "drop") field.files = event.dataTransfer.files;
  });
}
