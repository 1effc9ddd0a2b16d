// Shows the service's view of the posts as they are typed. The service escapes their text.
const [posts, token, hashtags, handles, problem, results] = [
  "posts",
  "token",
  "hashtags",
  "handles",
  "problem",
  "results",
].map((id) => document.getElementById(id));
const types = [...document.getElementsByName("types")];

// In milliseconds.
const TYPING_PAUSE = 150;
const RETRY_PAUSE = 1500;
const PATIENCE = 8000;
const WRONG_TOKEN = "The token is wrong.";

let timer, request;
let patience = PATIENCE;

function showLater(pause) {
  clearTimeout(timer);
  timer = setTimeout(show, pause);
}

function fail(message, { retries = false } = {}) {
  results.replaceChildren();
  problem.textContent = retries ? `${message} Trying again…` : message;
  if (retries) showLater(RETRY_PAUSE);
}

// The reader's choice of open panels outlasts the posts that were in them.
function replaceResults(html) {
  const wereOpen = [...results.querySelectorAll("details")].map((panel) => panel.open);
  results.innerHTML = html;
  results.querySelectorAll("details").forEach((panel, number) => (panel.open = wereOpen[number] ?? panel.open));
}

function requestBody() {
  // Half of an emoji cannot be sent. It becomes the replacement character, as it is shown.
  const lines = posts.value.replace(/\p{Surrogate}/gu, "\ufffd").split("\n");
  return {
    texts: lines.filter((line) => line.trim()),
    types: types.filter((box) => box.checked).map((box) => box.value),
    hashtags: hashtags.checked,
    handles: handles?.checked,
  };
}

async function show() {
  clearTimeout(timer);
  request?.abort();
  const { signal } = (request = new AbortController());
  const body = requestBody();
  const secret = token?.value.trim();
  if (secret === "") return fail("Enter the service's token.");
  // No token has any other character, and a header could not carry one.
  if (token && !/^[!-~]+$/.test(secret)) return fail(WRONG_TOKEN);
  if (!body.types.length) return fail("Choose at least one type.");
  // A service that is only slow gets longer each time.
  const timeout = AbortSignal.timeout(patience);
  try {
    const response = await fetch("view", {
      method: "POST",
      headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${secret}` }) },
      body: JSON.stringify(body),
      signal: AbortSignal.any([signal, timeout]),
    });
    if (response.status === 401) return fail(WRONG_TOKEN);
    if (!response.ok) {
      const { error } = await response.json();
      return fail(`The service says: ${error}.`, { retries: response.headers.has("Retry-After") });
    }
    replaceResults(await response.text());
    problem.textContent = "";
  } catch {
    if (signal.aborted) return;
    if (timeout.aborted) patience *= 2;
    fail("The service did not answer.", { retries: true });
  }
}

// The typing is kept for this tab alone, and the token is not kept. A browser may forbid even that.
try {
  posts.value ||= sessionStorage.getItem("posts") ?? "";
  posts.addEventListener("input", () => sessionStorage.setItem("posts", posts.value));
} catch {}

document.addEventListener("input", () => showLater(TYPING_PAUSE));
if (posts.value) show();
