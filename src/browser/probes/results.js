// Finds results that are wrong whatever the app is meant to do.

/** What presses and play have shown in this document, which a later look at it could not tell. @type {Symptom[]} */
const witnessed = [];
const SAVING = /\b(save|update|change|edit)\b/i;
/** A different one for each field of a form, so that a mix-up shows. */
const EDITS = ["Test-alpha", "Test-bravo", "Test-delta", "Test-gamma"];
const MENU_LABEL = /^((open|show|toggle|main|mobile)\W)*(menu|nav|navigation)$|^[☰≡]$/i;
const MENU_CLASS = /burger|navbar-toggle|(menu|nav)[-_]*(toggle|btn|button|trigger)/i;
const MAX_WORDS_SEARCHED = 6;

/** @typedef {{element: ReturnType<typeof describe>, before: string, typed: string}} Edit */
/** Of the chosen control. @type {Edit[]} */
let edits = [];
let textBeforeTyping = "";
/** @type {WeakSet<Element>} */
const workingMenus = new WeakSet();

/**
 * @param {string} kind
 * @param {Element} element
 */
const witness = (kind, element, text = "") => void witnessed.push({ kind, text, element: describe(element) });

/**
 * Returns whether it came true in time.
 * @param {() => boolean} condition
 * @param {number} time
 */
async function comesTrue(condition, time) {
  const started = performance.now();
  while (!condition()) {
    if (performance.now() - started > time) return false;
    await pause(50);
    finishAnimations();
  }
  return true;
}

/**
 * Fields with no name and no label differ only in their place.
 * @param {HTMLInputElement} field
 */
function describeField(field) {
  const described = describe(field);
  const twins = openFields().filter((other) => describe(other).key === described.key);
  return { ...described, key: `${described.key} ${twins.indexOf(field)}` };
}

/**
 * An address is in English more often than a label is.
 * @param {Element} control
 */
const savesRecord = (control) => SAVING.test(labelOf(control)) || (isSubmit(control) && EDIT_ADDRESS.test(location.pathname + location.hash));

/**
 * Types over the text in a form that changes a record. On a site that is not the run's own, only made-up values are touched.
 * @param {Element} control
 * @param {HTMLInputElement[]} fields
 * @param {Account} account
 */
async function editFields(control, fields, account) {
  if (!savesRecord(control) || fields.some((field) => field.type === "password")) return;
  const isFreeText = (field) => (field.localName === "textarea" ? /^[\p{L}\d]/u : /^\p{L}{2}[^@/#]*$/u).test(field.value);
  const isStored = (field) => state.isDisposable && !filled.has(field) && !field.list && isFreeText(field);
  const isOurs = (field) => (["Test", LONG_SAMPLE, account.username, ...EDITS].includes(field.value) || isStored(field)) && !isSearch(field);
  const free = fields.filter((field) => field.matches(TEXT_FIELDS) && ["Test", LONG_SAMPLE].includes(sampleFor(field, account, false)) && isOurs(field));
  for (const [index, field] of free.slice(0, EDITS.length).entries()) {
    const edit = { element: describeField(field), before: field.value, typed: field.value.length >= LONG_SAMPLE.length ? LONG_SAMPLE.replace("Test", EDITS[index]) : EDITS[index] };
    if (edit.before === edit.typed || (field.maxLength > 0 && field.maxLength < edit.typed.length)) continue;
    setValue(field, edit.typed);
    await nextFrame();
    if (field.validity.valid) edits.push(edit);
    else setValue(field, edit.before);
  }
}

/**
 * One field that holds what was typed shows that this is the record, and that it was saved.
 * @param {Edit[]} saved
 * @returns {Symptom[]}
 */
probe.changedValues = (saved) => {
  const values = new Map(openFields().map((field) => [describeField(field).key, field.value]));
  if (!saved.some(({ element, typed }) => values.get(element.key) === typed)) return [];
  const found = [];
  for (const { element, before, typed } of saved) {
    const value = values.get(element.key);
    const source = saved.find((other) => other.typed === value);
    if (value === typed || (!source && value !== before)) continue;
    const origin = source ? `which was typed into ${source.element.name}` : "as it did before";
    found.push({ kind: "changed_value", text: `“${typed}” was saved, but it then holds “${value}”, ${origin}`, element });
  }
  return found;
};

/**
 * A page that keeps a record in its storage must keep the change to it too.
 * @param {Element} control
 */
function watchEdit(control) {
  const edit = edits.find(({ before }) => JSON.stringify(localStorage).includes(`"${before}\\"`));
  const { sends } = state;
  const element = describe(control);
  return async () => {
    if (!edit || !document.body.innerText.toLowerCase().includes(edit.typed.toLowerCase())) return;
    const maySaveLater =
      [window, document].some((target) => listens(target, ["beforeunload", "unload", "pagehide", "visibilitychange"])) ||
      controls().some((other) => /\b(save|apply|publish)\b/i.test(labelOf(other)));
    const isKept = () => state.sends !== sends || (stored() + location.href).toLowerCase().includes(edit.typed.toLowerCase());
    if (!maySaveLater && !(await comesTrue(isKept, 5500))) witnessed.push({ kind: "unstored_edit", text: edit.typed, element });
  };
}

/**
 * A form that closes on Save, and leaves the page with the old text and no sign of the new.
 * @param {Element} control
 */
function watchDroppedEdit(control) {
  const edit = edits.find(({ before }) => before.length > 3 && textBeforeTyping.includes(before));
  const { sends } = state;
  const element = describe(control);
  const lines = wordings();
  if (!edit || !/^(save|update)\b/i.test(labelOf(control)) || COPYING.test(labelOf(control))) return () => {};
  return async () => {
    const isAnswered = () =>
      state.sends !== sends || chosenFields.some(isShown) || !document.body.innerText.includes(edit.before) ||
      (document.body.innerText + stored()).toLowerCase().includes(edit.typed.toLowerCase()) || wordings().some((line) => !lines.includes(line) && REFUSAL.test(line));
    if (hasOpenDialog(document.body) || (await comesTrue(isAnswered, 2000))) return;
    witnessed.push(contradiction(`${element.name} drops the edit`, `“${edit.typed}” was typed, but the page still shows “${edit.before}”, and stores and sends nothing new`, element));
  };
}

/**
 * Where a field's value is read, and else where the field is. That is where it should have been made a number.
 * @param {HTMLInputElement} field
 */
function readingClues(field) {
  const names = [field.id, field.name].filter(Boolean);
  return [...names.flatMap((name) => [`${name}.value`, `${name}").value`, `${name}').value`]), ...describe(field).clues];
}

/**
 * A sum that was 10 and is 102 after 2 was typed.
 * @param {Element} control
 */
function watchSums(control) {
  const isNumber = (field) => filled.has(field) && /^\d+$/.test(field.value);
  const numbers = fieldsFor(control, openFields()).filter(isNumber).map((field) => ({ number: field.value, clues: readingClues(field) }));
  const before = textBeforeTyping.split("\n");
  return () => {
    if (numbers.length === 0) return;
    const now = document.body.innerText.split("\n");
    for (const line of before.filter((each) => /total|sum\b|balance|[$€£₹]/i.test(each) && !now.includes(each))) {
      const [, start, sum, end] = line.match(/^(.*?)(\d+(?:\.\d+)?)(\D*)$/) ?? [];
      // 0.5 may rightly become 0.52.
      if (!sum || /\.\d$/.test(sum)) continue;
      const { number, clues } = numbers.find((each) => now.includes(start + sum + each.number + end)) ?? {};
      if (!number) continue;
      const joined = start + sum + number + end;
      const holder = elementsIn(document).findLast((element) => element.innerText?.includes(joined)) ?? control;
      witnessed.push({ kind: "joined_numbers", text: `“${line}” became “${joined}” after ${number} was typed`, element: { ...describeHolder(holder, sum + number), clues } });
    }
  };
}

/** @param {Element} control */
function watchMenu(control) {
  const label = labelOf(control);
  const isToggle = MENU_LABEL.test(label) || (!control.innerText?.trim() && MENU_CLASS.test(kindOf(control)) && !/close|search|theme/i.test(kindOf(control) + label));
  if (innerWidth > 500 || !isToggle || workingMenus.has(control) || control.matches("[aria-expanded=true]")) return () => {};
  const others = () => all(`a, li, ${CONTROLS}`).filter((each) => !control.contains(each) && isVisible(each) && isInView(each));
  const view = () => withMemos(() => location.href + document.body.innerText.replace(control.innerText, "") + others().map((each) => landing(each).point));
  const before = view();
  // A menu that opens as the mouse arrives is open already.
  const isOpen = document.body.innerText.length > textBeforeHover;
  return async () => {
    if (isOpen || (await comesTrue(() => view() !== before, 1500))) return void workingMenus.add(control);
    witness("shut_menu", control);
    armed.isJudged = true;
  };
}

/**
 * Searches a list that is filtered in the page for the words of one of its own rows.
 * @param {HTMLInputElement} field
 * @returns {Promise<Symptom[]>}
 */
async function checkSearch(field) {
  const { sends } = state;
  const { value } = field;
  const isWords = (element) => isVisible(element) && /^\p{L}{4}/u.test(ownText(element)) && !element.closest(`nav, header, footer, thead, option, label, ${CONTROLS}, ${QUOTING}`);
  const shown = () => withMemos(() => elementsIn(document).filter(isWords));
  const search = async (text) => {
    setValue(field, text);
    field.dispatchEvent(new KeyboardEvent("keyup", { bubbles: true, composed: true }));
    await probe.quiet();
    return shown().map(ownText);
  };
  const afterNonsense = await search("zqxj");
  await search("");
  const filtered = shown().filter((element) => !afterNonsense.includes(ownText(element)) && isInRow(element));
  const row = filtered[0]?.closest("li, tr, article") ?? filtered[0]?.parentElement;
  const texts = filtered.filter((element) => row.contains(element)).map(ownText);
  const wordOf = (text) => text.match(/^\p{L}+/u)[0];
  const finds = async (word, text) => (await search(word)).some((each) => each === text) || document.body.innerText.includes(text);
  let complaint;
  for (const text of texts.length <= MAX_WORDS_SEARCHED ? texts : []) {
    const word = wordOf(text);
    if (await finds(word, text)) {
      complaint = undefined;
      break;
    }
    complaint ??= `“${text}” is listed, but searching for “${word}” hides it`;
    if (await finds(word.toLowerCase(), text)) {
      complaint = `searching for “${word}” hides “${text}”, though “${word.toLowerCase()}” finds it`;
      break;
    }
  }
  await search(value);
  // What a server finds may still be on its way.
  return complaint && state.sends === sends ? [{ kind: "search_misses", text: complaint, element: describe(field) }] : [];
}

probe.trySearch = async () => {
  const field = openFields().find((each) => takesWords(each) && isSearch(each) && isHeard(each, ["input", "keyup"]));
  const filter = openFields().find(isFilter);
  if (!field && !filter) return null;
  const misses = field ? await checkSearch(field) : [];
  return filter && misses.length === 0 ? checkFilter(filter) : misses;
};

/**
 * Returns a function that looks at what the press came to.
 * @param {Element} control
 * @param {() => void | Promise<void>} judgeClock
 * @returns {() => Promise<void>}
 */
function watchResults(control, judgeClock) {
  const checks = [watchSums(control), watchEdit(control), watchDroppedEdit(control), watchMenu(control), watchStepper(control), watchAdding(control), watchAddress(control), judgeClock];
  return async () => {
    for (const check of checks) await check();
  };
}
