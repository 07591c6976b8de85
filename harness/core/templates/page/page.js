// Filtering, dates and links into folded rows. Without it the page is whole, but cannot be filtered.

/** @param {string} selector @param {ParentNode} within */
function all(selector, within = document) {
  return [.../** @type {NodeListOf<HTMLElement>} */ (within.querySelectorAll(selector))];
}

const search = /** @type {HTMLInputElement} */ (document.getElementById("search"));
const toggles = all(".toggles button");
const items = all("[data-verdict]").map((element) => ({
  element,
  verdicts: (element.dataset.verdict ?? "").split(" "),
  text: (element.textContent ?? "").toLowerCase(),
}));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const pressed = toggles.filter((toggle) => toggle.getAttribute("aria-pressed") === "true");
  const wanted = pressed.map((toggle) => toggle.getAttribute("value"));
  for (const { element, verdicts, text } of items) {
    const hasVerdict = wanted.length === 0 || verdicts.some((verdict) => wanted.includes(verdict));
    element.hidden = !(hasVerdict && words.every((word) => text.includes(word)));
  }
  for (const group of all("[data-group]")) {
    group.hidden = all("[data-verdict]", group).every((item) => item.hidden);
  }
  for (const notice of all("#nothing")) {
    notice.hidden = items.some(({ element }) => !element.hidden);
  }
}

function revealLinked() {
  const linked = document.getElementById(location.hash.slice(1));
  if (linked?.hidden) {
    search.value = "";
    toggles.forEach((toggle) => toggle.setAttribute("aria-pressed", "false"));
    filter();
  }
  if (linked instanceof HTMLDetailsElement) linked.open = true;
  linked?.scrollIntoView();
}

for (const toggle of toggles) {
  const verdict = toggle.getAttribute("value") ?? "";
  toggle.hidden = !items.some(({ verdicts }) => verdicts.includes(verdict));
  toggle.addEventListener("click", () => {
    toggle.setAttribute("aria-pressed", String(toggle.getAttribute("aria-pressed") !== "true"));
    filter();
  });
}
for (const time of all("time[data-seconds]")) {
  const date = new Date(Number(time.dataset.seconds) * 1000);
  time.textContent = date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}
search.addEventListener("input", filter);
addEventListener("hashchange", revealLinked);
all(".toolbar").forEach((toolbar) => (toolbar.hidden = false));
revealLinked();
