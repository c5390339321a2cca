// The console's secret is kept in this origin's storage, which no other port can read. A cookie would go to them all.
const storedAs = "lumics-console-secret";
export const unreachable = "The console does not answer. Check that lumics-console still runs.";

// call is fetch, with the secret and the profile that the page names. A refusal is thrown, in the console's words.
export async function call(url, { anyProfile, retry, ...options } = {}) {
  const headers = { "Console-Secret": localStorage.getItem(storedAs) ?? "none", "Console-Profile": anyProfile ? "" : (document.body.dataset.profile ?? ""), "Console-Retry": retry ? "yes" : "" };
  const reply = await fetch(url, { ...options, headers, mode: "same-origin" }).catch(() => {
    throw new Error(unreachable);
  });
  if (!reply.ok) throw new Error(await reply.text());
  if (reply.headers.has("Console-Secret")) localStorage.setItem(storedAs, reply.headers.get("Console-Secret"));
  return reply;
}
