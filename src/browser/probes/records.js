// Follows a record through its life: what is added, changed or deleted must stay so.
// A press may lead to another document, so what is known before it goes to Quorate and comes back.

const DELETING = /^(delete|remove)\b|^🗑/i;
const EDIT_ADDRESS = /edit|update|modify|change/i;
const COPYING = /copy|duplicate|clone|preview|\bnew\b|draft|suggest|request|cancel/i;
const APOLOGY = /^(uh.?oh|wh?oops|oops|sorry)\b.*\b(problem|error|wrong)\b|^(an? )?(unexpected )?(error|problem) (has )?occurred|^there was an? (problem|error)/i;
const REFUSAL = /\b(error|invalid|failed|cannot|can.t|could ?n.t|must|required|not (allowed|permitted|authori[sz]ed)|already|denied|approv\w+|review)\b/i;
const FRAME = "nav, header, footer, [role=alert], [role=status], [class*=toast i], [class*=navbar i], [class*=title-bar i]";
/** With more rows that look the same, the next page's may take the place of one that has gone. */
const MAX_TWIN_ROWS = 4;

/** The keys of `localStorage` that this document has asked for, and those that it has set. */
const keysRead = new Set();
const keysWritten = new Set();
after(Storage.prototype, "getItem", (_, [key]) => keysRead.add(String(key)));
after(Storage.prototype, "setItem", (storage, [key]) => storage === localStorage && keysWritten.add(String(key)));

/** The page's lines, whatever their counts and totals. */
const wordings = () => document.body.innerText.split(/[\n\t]/).map((line) => line.replace(/[\d.,]+/g, "0").trim());
const apology = () => all("h1, h2").find((heading) => isVisible(heading) && APOLOGY.test(heading.innerText.trim()) && !ERROR_TEXT.test(heading.innerText));

/** Whether anything is on show beside the frame that pages share. */
const hasContent = () =>
  elementsIn(document).some((each) => (ownText(each) || each.matches(MEDIA)) && isVisible(each) && !each.closest(FRAME));

/** @param {Element} control */
const deletes = (control) => DELETING.test(labelOf(control)) || (!/\p{L}{2}/u.test(labelOf(control)) && /delete|remove|trash/i.test(namesOf(control)));

/**
 * All that tells a row from one that is struck out, dimmed or asking to be pressed again.
 * @param {Element} row
 */
const rowSignature = (row) =>
  [row, ...row.querySelectorAll("*")].map((each) => ["class", "style", "src", "disabled"].map((name) => each.getAttribute(name)) + each.localName).join() + row.innerText;

/** @param {{tag: string, signature: string}} row */
const countRows = ({ tag, signature }) => all(tag).filter((each) => signature.endsWith(each.innerText) && isShown(each) && rowSignature(each) === signature).length;

/** How often a record's name is on the page. A twin may take over the look of a row that has gone. @param {string} name */
const countMentions = (name) => document.body.innerText.split(name).length - 1;

/**
 * The record that a control says it deletes.
 * @param {Element} control
 */
function removalBy(control) {
  if (!deletes(control)) return null;
  const wordsOf = (element) => [...element.querySelectorAll(`${CONTROLS}, a`)].reduce((text, each) => (each.closest("h1, h2, h3, h4") ? text : text.replace(each.innerText, "")), element.innerText ?? "").trim();
  const row = ancestry(control).slice(1, 6).find((each) => /\p{L}{2}/u.test(wordsOf(each)));
  // “Remove photo” beside a name is not about that record.
  const isCard = () => SAMPLE.test(wordsOf(row)) || row.firstElementChild?.matches("h2, h3, h4");
  const isRecord = row && (isInRow(control) || (isCard() && !labelOf(control).includes(" ")));
  if (!isRecord || row.matches("html, body, main") || row.querySelector(TEXT_FIELDS) || dialogOf(control)) return null;
  const known = { tag: row.localName, signature: rowSignature(row) };
  const count = countRows(known);
  const name = wordsOf(row).split(/[\n\t]/)[0].slice(0, 40);
  return count > 0 && count <= MAX_TWIN_ROWS ? { ...known, count, name, mentions: countMentions(name), path: location.pathname, lines: wordings(), questions: state.questions, sends: state.sends } : null;
}

/** What the chosen control is about to do. */
probe.intent = () => {
  const fields = isSubmit(chosen) || KEEPING.test(labelOf(chosen)) ? fieldsFor(chosen, openFields()) : [];
  const isForAccount = fields.some((field) => field.type === "password");
  const typed = fields.filter((field) => field.name && filled.has(field) && field.matches(TEXT_FIELDS) && field.value && !isForAccount);
  const removal = removalBy(chosen);
  const isAction = (isSubmit(chosen) || fields.length > 0 || deletes(chosen)) && !isForAccount && !apology();
  const copies = COPYING.test(labelOf(chosen));
  return {
    edits: edits.length > 0 ? edits : null,
    saves_edits: edits.length > 0 && !copies,
    typed: typed.length > 1 ? typed.map((field) => ({ name: field.name, value: field.value, element: describe(field) })) : null,
    action: isAction ? { element: describe(chosen), removal, lines: wordings(), had_sample: SAMPLE.test(document.body.innerText), had_content: hasContent() } : null,
  };
};

/**
 * Whether the row is still there as it was, with no word of why.
 * @param {NonNullable<ReturnType<typeof removalBy>>} removal
 */
async function isStillListed(removal) {
  const isListed = () => location.pathname === removal.path && countRows(removal) >= removal.count && countMentions(removal.name) >= removal.mentions && wordings().every((line) => removal.lines.includes(line));
  const hasAsked = () => state.questions > (armed ? removal.questions : 0) || hasOpenDialog(document.body);
  return isListed() && !hasAsked() && !(await comesTrue(() => !isListed(), hasTimerWithin(10000) ? 10000 : 2000));
}

/**
 * A key that has just been given what was typed, and that the page never asks for, while it asks for one that is not there.
 * @returns {string | undefined}
 */
function unreadKey() {
  const holdsRecord = (key) => !keysRead.has(key) && SAMPLE.test(localStorage[key] ?? "");
  const isOnShow = () => elementsIn(document).some((element) => SAMPLE.test(ownText(element)) && isVisible(element));
  const isKeptElsewhere = [...keysRead].some((key) => SAMPLE.test(localStorage[key] ?? sessionStorage[key] ?? ""));
  const key = [...keysWritten].find(holdsRecord);
  return key && !isKeptElsewhere && state.sends === 0 && [...keysRead].some((each) => !(each in localStorage)) && isOnShow() ? key : undefined;
}

/** @param {NonNullable<ReturnType<typeof probe.intent>["action"]>} action */
probe.outcome = async ({ element, removal, lines, had_sample, had_content }) => {
  const symptoms = [];
  const isErrorStatus = performance.getEntriesByType("navigation")[0]?.responseStatus >= 400;
  if (isErrorStatus || !document.body) return { symptoms, is_refused: true, unread_key: null, suspicion: null };
  const heading = apology();
  if (heading && !controls().some((each) => describe(each).key === element.key)) {
    symptoms.push({ kind: "error_page", text: heading.innerText.trim().slice(0, 80), element });
  } else if (removal && (await isStillListed(removal))) {
    symptoms.push({ kind: "undeleted", text: removal.name, element });
  }
  const complains = all("[class*=error i], [class*=invalid i], .alert-danger, .alert-warning").some((each) => isVisible(each) && each.innerText?.trim());
  const key = had_sample ? undefined : unreadKey();
  const clues = [`setItem('${key}'`, `setItem("${key}"`, ...element.clues];
  const isGone = removal && location.pathname === removal.path && countRows(removal) < removal.count;
  let suspicion = null;
  if (armed && had_content && !hasContent() && !(await comesTrue(hasContent, 2000))) suspicion = { kind: "emptied", text: "", element };
  else if (armed && isGone && (state.sends > removal.sends || (keysWritten.size > 0 && SAMPLE.test(removal.name)))) suspicion = { kind: "returned", text: removal.name, element };
  return {
    symptoms,
    suspicion,
    is_refused: complains || wordings().some((line) => !lines.includes(line) && REFUSAL.test(line)),
    unread_key: key ? { kind: "unread_key", text: key, element: { ...element, clues } } : null,
  };
};

/**
 * Whether a reload has borne out the suspicion of an outcome.
 * @param {{kind: string, action: NonNullable<ReturnType<typeof probe.intent>["action"]>}} suspected
 */
probe.isBorneOut = ({ kind, action: { removal } }) => (kind === "emptied" ? hasContent() : countRows(removal) >= removal.count);

/** @param {string} items What `localStorage` held, as JSON. */
probe.restore = (items) => {
  localStorage.clear();
  for (const [key, value] of Object.entries(JSON.parse(items))) localStorage.setItem(key, value);
};

/**
 * For a form that was saved and is open again.
 * @param {Edit[]} saved
 * @returns {Symptom[]}
 */
probe.unsavedEdits = (saved) => {
  const values = new Map(openFields().map((field) => [describeField(field).key, field.value]));
  const [{ element, before, typed }] = saved;
  const isAsBefore = saved.every((edit) => values.get(edit.element.key) === edit.before);
  return isAsBefore ? [{ kind: "changed_value", text: `“${typed}” was saved, but the record still holds “${before}”`, element }] : [];
};

/**
 * A record's form that has one of the values with which the record was made, and nothing in place of another.
 * @param {{name: string, value: string, element: ReturnType<typeof describe>}[][]} forms Those that were sent.
 * @returns {Symptom[]}
 */
probe.lostFields = (forms) => {
  if (!EDIT_ADDRESS.test(location.pathname + location.hash)) return [];
  const values = new Map(openFields().filter((field) => !filled.has(field)).map((field) => [field.name, field.value]));
  const makers = forms.filter((form) => form.some(({ name, value }) => SAMPLE.test(value) && values.get(name) === value));
  const isLost = ({ name, value }) => SAMPLE.test(value) && values.get(name) === "" && makers.every((form) => form.some((field) => field.name === name));
  return (makers[0] ?? []).filter(isLost).map(({ value, element }) => ({ kind: "lost_field", text: value, element }));
};

/**
 * A record that was just added, whose title leads to the same address as another's.
 * @param {Element[]} visible
 * @returns {Symptom[]}
 */
function sharedAddresses(visible) {
  const links = visible.filter((each) => each.localName === "a" && /[/=]\d+\/?$/.test(each.href));
  const own = links.find((link) => link.textContent.trim() === "Test" && isInRow(link));
  const column = (link) => (link.parentElement && !link.parentElement.matches("li, article") ? positionOf(link.parentElement) : "");
  const spot = (link) => `${placeOf(link)} ${link.className} ${positionOf(link)} ${column(link)}`;
  const titles = own ? links.filter((link) => spot(link) === spot(own)) : [];
  const twin = titles.find((link) => link.href === own.href && link.textContent.trim() !== "Test");
  // In a feed, several entries rightly lead to one record.
  const isOnePerRow = titles.length >= 3 && new Set(titles.map((link) => link.href)).size === titles.length - 1;
  if (!twin || !isOnePerRow) return [];
  return [{ kind: "shared_address", text: `“Test” and “${labelOf(twin)}” both lead to ${own.pathname}${own.search}`, element: describeHolder(own, "Test") }];
}
