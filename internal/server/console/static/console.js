// Every page works without this script. It swaps pages in place, which keeps the
// scroll and the focus, follows live ones, and keeps what has been typed.
"use strict";

const pollMilliseconds = 600;
// A second press this soon, with nothing typed between, is a double click.
const doubleClickMilliseconds = 450;
// Browsers take letters typed into a list this close together as one word.
const typeAheadMilliseconds = 1000;
const tallGraph = 900;
const smallGraph = 640;

const main = () => document.getElementById("main");
const byId = (id) => document.getElementById(id);
const all = (selector, root = main()) => [...root.querySelectorAll(selector)];
const targetOf = (url) => byId(decodeURIComponent(url.hash.slice(1)));
const timelineRows = () => byId("timeline")?.textContent;
const withoutHash = (url) => String(url).split("#")[0];

let shown = withoutHash(location);
let latest = 0;
let posting = false;
// pressedAt is when a person last pressed, which a busy page hears of much later.
let pressedAt = 0;
let postedAt = -Infinity;
let typedInListAt = -Infinity;
let timer;
// released settles once no link or button is held down.
let released = Promise.resolve();

function complain(message) {
  byId("trouble").textContent = message;
  byId("trouble").hidden = !message;
}

// Drafts are what has been typed or chosen, and not yet sent. They last as long as the tab.

const draftKey = (field) => `${location.pathname} ${main().dataset.resets ?? ""} ${field.id}`;
const isDrafted = (field) => field.id && field.form && !("plain" in field.form.dataset || field.form.dataset.try);
const isFilter = (field) => field.form && "auto" in field.form.dataset;
const fields = () => all("input[id], select[id], textarea[id]").filter(isDrafted);
const forget = (some) => some.forEach((field) => sessionStorage.removeItem(draftKey(field)));

function valueOf(field) {
  return field.type === "checkbox" && !field.checked ? "" : field.value;
}

function servedValueOf(field) {
  if (field.options) return ([...field.options].find((o) => o.defaultSelected) ?? field.options[0]).value;
  return field.type === "checkbox" && !field.defaultChecked ? "" : field.defaultValue;
}

function restoreDrafts() {
  const asked = new URLSearchParams(location.search);
  for (const field of fields()) {
    const draft = sessionStorage.getItem(draftKey(field));
    // A link that names a field's value overrules an older draft.
    if (draft === null || (asked.has(field.name) && !isFilter(field))) continue;
    if (field.type === "checkbox") field.checked = draft !== "";
    else if (!field.options || [...field.options].some((o) => o.value === draft)) field.value = draft;
    if (field.value !== "") field.closest("details")?.toggleAttribute("open", true);
  }
}

const editedFilters = () => fields().filter((field) => isFilter(field) && valueOf(field) !== servedValueOf(field));

// carryEdits adds to a link the filters that were edited after the link was drawn,
// but for those that it changes itself.
function carryEdits(url) {
  const drawnAt = new URL(shown);
  for (const field of editedFilters()) {
    const usual = url.pathname === drawnAt.pathname ? drawnAt.searchParams.get(field.name) : servedValueOf(field);
    if (url.searchParams.get(field.name) === usual) url.searchParams.set(field.name, valueOf(field));
  }
}

// Loading and showing pages.

async function fetchPage(url, body) {
  const response = await fetch(url, { method: body ? "POST" : "GET", body, headers: { Accept: "text/html" } });
  const text = await response.text();
  const page = new DOMParser().parseFromString(text, "text/html");
  // To replace what is held down would swallow the click.
  await released;
  return { response, page, reason: page.querySelector(".reason")?.textContent ?? text };
}

// load fetches a page, shows it, and brings the target of its hash into view. Only
// the latest load counts. With a form, it posts.
async function load(url, { form, body, record = true } = {}) {
  const turn = ++latest;
  clearTimeout(timer);
  posting = Boolean(body);
  document.body.classList.add("busy");
  forget(fields().filter(isFilter));
  try {
    const { response, page, reason } = await fetchPage(url, body);
    if (turn !== latest) return;
    if (!page.getElementById("main") || (!response.ok && record && response.status !== 401)) {
      complain(reason);
      follow();
      return;
    }
    const moved = new URL(response.url).pathname !== new URL(shown).pathname;
    const stale = page.getElementById("stale");
    if (form && !moved && !stale) forget(fields().filter((field) => field.form === form && field.type !== "checkbox"));
    if (record && response.ok && response.url !== withoutHash(location)) history.pushState(null, "", response.url);
    shown = withoutHash(location);
    complain("");
    const rowsBefore = timelineRows();
    show(page, moved);
    if (timelineRows() !== rowsBefore) fitTimeline();
    bringIntoView(byId("stale") ?? targetOf(url));
  } catch {
    if (turn !== latest) return;
    complain(body ? "No reply came. Send it again: it will not count twice." : "The server does not answer. Start rcabench serve again, then reload this page.");
    follow();
  } finally {
    if (turn === latest) {
      posting = false;
      document.body.classList.remove("busy");
    }
  }
}

// keepingPlace lets swap replace parts of the page, and puts back the focus, the
// scroll, and the state of the details that match a selector.
function keepingPlace(details, swap) {
  const { id, selectionStart, selectionEnd } = document.activeElement;
  const scrolled = all(".scroll[id]:not(#graph)").map((box) => [box.id, box.scrollLeft, box.scrollTop]);
  const opened = all(details).map((d) => [d.id, d.open]);
  const top = scrollY;
  swap();
  for (const [id, open] of opened) byId(id)?.toggleAttribute("open", open);
  for (const [id, left, down] of scrolled) byId(id)?.scrollTo(left, down);
  scrollTo(0, top);
  const focused = byId(id);
  focused?.focus({ preventScroll: true });
  if (Number.isInteger(selectionStart)) focused?.setSelectionRange(selectionStart, selectionEnd);
}

function show(page, moved) {
  const swap = () => {
    document.title = page.title;
    document.querySelector("header").replaceWith(page.querySelector("header"));
    main().replaceWith(page.getElementById("main"));
    enhance();
  };
  if (moved) {
    swap();
    scrollTo(0, 0);
  } else {
    keepingPlace("details[id]:not(.confirm)", swap);
  }
  if ([document.body, main()].includes(document.activeElement)) (main().querySelector("[data-focus]") ?? main()).focus({ preventScroll: true });
}

function bringIntoView(target) {
  if (!target) return;
  if (target.tagName === "DETAILS") target.open = true;
  target.scrollIntoView({ block: target.getBoundingClientRect().top < 0 ? "start" : "nearest" });
}

// follow keeps a live page up to date, through any failure. It replaces only the
// parts that have changed, so a button stays under the pointer.
function follow() {
  clearTimeout(timer);
  if (!("live" in main().dataset)) return;
  const turn = latest;
  timer = setTimeout(async () => {
    const fetched = await fetchPage(location.href).catch(() => null);
    if (turn !== latest) return;
    const next = fetched?.page.getElementById("main");
    const failed = !next || fetched.response.status >= 500;
    complain(failed ? "The server does not answer. This page keeps trying." : "");
    if (!failed && !("live" in next.dataset)) {
      keepingPlace("details[id]", () => show(fetched.page, false));
      return;
    }
    if (!failed) keepingPlace("details[id]", () => all("[data-version]", next).forEach(update));
    follow();
  }, pollMilliseconds);
}

function update(part) {
  const old = byId(part.id);
  if (!old || old.dataset.version === part.dataset.version) return;
  old.replaceWith(part);
  all(".graph svg", part).forEach(fitGraph);
}

// Fitting a page.

function enhance() {
  restoreDrafts();
  all(".map svg, .graph svg").forEach(fitGraph);
  all("[data-builder]").forEach(fitBuilder);
  fitTimeline();
  follow();
}

// fitTimeline scrolls to the change behind the page once that is revealed, and else to the page.
function fitTimeline() {
  const row = main().querySelector("[data-role=cause]") ?? main().querySelector("[data-moment=page]");
  if (row) byId("timeline").scrollTo(0, row.offsetTop - 0.6 * byId("timeline").clientHeight);
}

// fitGraph lets a graph shrink as far as it stays legible, and a small one until it fits
// a phone. One that must scroll starts at its marked node.
function fitGraph(svg) {
  const { width, height } = svg.viewBox.baseVal;
  svg.closest(".map")?.style.setProperty("flex-basis", `${0.85 * width + 34}px`);
  svg.style.minWidth = `${height > tallGraph ? width : width <= smallGraph ? 0 : 0.7 * width}px`;
  const marked = (tag) => all("[data-node]", svg).find((node) => node.querySelector("text + text")?.textContent.includes(tag));
  const at = (marked("selected") ?? marked("root cause") ?? marked("page"))?.getBoundingClientRect();
  const box = svg.parentElement.getBoundingClientRect();
  if (at) svg.parentElement.scrollBy(at.x - box.x - box.width / 2, at.y - box.y - box.height / 2);
}

// fitBuilder shows only the fields that the chosen action takes.
function fitBuilder(select) {
  const { takes, about } = select.selectedOptions[0].dataset;
  select.form.querySelector("[data-hint]").textContent = `${select.value}: ${about}.`;
  for (const label of all("[data-argument]", select.form)) {
    label.hidden = !takes.split(" ").includes(label.dataset.argument);
    label.control.disabled = label.hidden;
  }
}

// tryRoute sends a request from /docs, and hands a new session to the other forms.
async function tryRoute(form) {
  const sent = form.elements.sent?.value ?? "";
  const path = form.getAttribute("action");
  const output = form.querySelector("pre");
  try {
    const response = await (form.dataset.try === "POST" ? fetch(path, { method: "POST", body: sent }) : fetch(`${path}?${sent}`));
    const reply = await response.json();
    output.textContent = `${response.status} ${response.statusText}\n${JSON.stringify(reply, null, 2)}`;
    for (const other of reply.session_id ? all("form[action^='/episode/'] [name=sent]") : []) {
      other.value = other.value.replace(/(session_id(=|": "))[^"&]*/, `$1${reply.session_id}`);
    }
  } catch (error) {
    output.textContent = `No reply: ${error.message}`;
  }
  output.hidden = false;
}

// Events.

document.addEventListener("pointerdown", ({ target }) => {
  if (!target.closest("a, button, summary")) return;
  released = new Promise((done) => {
    // The click follows the release, before any timer.
    for (const end of ["pointerup", "pointercancel", "contextmenu"]) addEventListener(end, () => setTimeout(done), { once: true });
  });
});

document.addEventListener("click", (event) => {
  // Enter in a field clicks the button of its form too.
  pressedAt = event.timeStamp;
  const link = event.target.closest("main a[href]:not([target], [href^='#'])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const url = new URL(link.getAttribute("href"), location.href);
  carryEdits(url);
  if (url.pathname === location.pathname) {
    event.preventDefault();
    load(url);
  } else {
    link.setAttribute("href", url);
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if ("plain" in form.dataset) return;
  event.preventDefault();
  if (form.dataset.try) return tryRoute(form);
  if (posting) return;
  const setting = (name) => event.submitter?.getAttribute(`form${name}`) ?? form.getAttribute(name);
  const url = new URL(setting("action") ?? location.pathname, location.href);
  const sent = [...new FormData(form, event.submitter)];
  if (setting("method") !== "post") {
    url.search = new URLSearchParams(sent.filter(([, value]) => value !== ""));
    load(url);
  } else if (pressedAt - postedAt > doubleClickMilliseconds) {
    postedAt = pressedAt;
    load(url, { form, body: new URLSearchParams(sent) });
  }
});

// applySoon sends the filters, but not while a name is being typed into a list.
function applySoon(form) {
  const wait = typedInListAt + typeAheadMilliseconds - performance.now();
  if (wait > 0) timer = setTimeout(applySoon, wait, form);
  else if (form.isConnected) form.requestSubmit();
}

document.addEventListener("keydown", ({ target, key }) => {
  if (target.tagName === "SELECT") typedInListAt = key.length === 1 && key !== " " ? performance.now() : -Infinity;
});

document.addEventListener("change", ({ target }) => {
  if ("builder" in target.dataset) fitBuilder(target);
  if (!isFilter(target) || target.type === "search") return;
  clearTimeout(timer);
  applySoon(target.form);
});

document.addEventListener("input", ({ target }) => {
  postedAt = -Infinity;
  if (isDrafted(target)) sessionStorage.setItem(draftKey(target), valueOf(target));
  if (target.type === "range") target.nextElementSibling.textContent = target.value;
});

// Only the button reveals the truth: Back and Forward hide it at once, or leave it hidden.
addEventListener("popstate", () => {
  const url = new URL(location);
  if (withoutHash(url) === shown && !document.body.classList.contains("busy")) return;
  if (!byId("revealed") && url.searchParams.has("truth")) {
    url.searchParams.delete("truth");
    history.replaceState(null, "", url);
  }
  if (byId("revealed") && !url.searchParams.has("truth")) main().hidden = true;
  load(url, { record: false });
});

enhance();
bringIntoView(targetOf(location));
// A filter that was typed just before a reload.
editedFilters()[0]?.form.requestSubmit();
