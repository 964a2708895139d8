// Gets a control ready for the mouse, and tells what its press came to.

/** @type {Element | undefined} */
let chosen;
let textBeforeHover = 0;
let wordsBeforePress = "";
let presses = 0;
/** Those that were filled in for the chosen control. @type {HTMLInputElement[]} */
let chosenFields = [];
/** Unset in a document that a press has led to. @type {{effects: number, tickers: Set<Ticker>, hasNewLook?: boolean, look: string, stored: string, text: number, isRefused: boolean, selfEffects: number, judgeInput?: () => string | undefined, judgeResults: () => Promise<void>, isJudged?: boolean, sent?: Promise<unknown>} | undefined} */
let armed;

/**
 * Chooses the first of `keys` that a click can reach, and fills in its fields.
 * @param {{keys: string[], account?: Account, is_disposable?: boolean}} wanted
 */
probe.choose = async ({ keys, account, is_disposable }) => {
  state.isDisposable = is_disposable;
  const present = withMemos(controlsByKey);
  for (const key of keys) {
    let element = present.get(key);
    if (!element) continue;
    const handle = isShown(handleOf(element)) ? handleOf(element) : hoverHost(element, hoverRules());
    const isReached = (element.matches(DISABLED) && !hasOpenDialog(element)) || landingAfterScroll(handle).point;
    if (!isReached) continue;
    edits = [];
    chosenFields = [];
    if (account) textBeforeTyping = document.body.innerText;
    if (account && roleOf(element) === "button" && !element.matches("[type=checkbox], [type=radio], summary")) {
      chosenFields = fieldsFor(element, openFields());
      await editFields(element, chosenFields, account);
      await fillAndCheck(chosenFields, account);
      element = element.isConnected ? element : controlsByKey().get(key);
    }
    if (!element || (account && element.matches(DISABLED))) continue;
    chosen = element;
    return key;
  }
  return null;
};

/** Whether the last press has put other fields in place of its own, as the next step of a form does. */
probe.asksForMore = () =>
  chosenFields.some((field) => filled.has(field)) && !chosenFields.some(isShown) && !sampleRows().length &&
  openFields().some((field) => !filled.has(field) && !field.value);

/** Where the mouse must be for the chosen control to show. */
probe.hoverPoint = () => {
  const host = isShown(handleOf(chosen)) ? undefined : hoverHost(chosen, hoverRules());
  return (host && landingAfterScroll(host).point) ?? null;
};

/**
 * A button's handler may be on its icon.
 * @param {Element} control
 */
const listeningPart = (control) =>
  control.matches("button") && !listens(control, PRESSES) ? [...control.querySelectorAll("*")].find((part) => listens(part, PRESSES) && isVisible(part)) : undefined;

probe.aim = () => {
  // What the mouse sets going as it arrives is part of the press.
  state.press = ++presses;
  textBeforeHover = document.body.innerText.length;
  if (chosen.matches("form") || roleOf(chosen) === "field") return null;
  const { point } = landingAfterScroll(handleOf(listeningPart(chosen) ?? chosen));
  if (!point) return null;
  const box = chosen.getBoundingClientRect();
  const spread = chosen.matches("canvas") ? [box.width, box.height] : [0, 0];
  const [x, y] = point.map((middle, axis) => middle + spread[axis] * (Math.random() - 0.5) * 0.9);
  return { x, y, clicks: listens(chosen, ["dblclick"]) && !listens(chosen, ["click"]) ? 2 : 1 };
};

/**
 * Works what takes no click. Returns whether Enter is to follow.
 * @param {Account} account
 */
probe.activate = (account) => {
  if (chosen.matches("form")) {
    chosen.requestSubmit();
  } else if (roleOf(chosen) !== "field") {
    chosen.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true }));
  } else if (chosen.options) {
    const options = [...chosen.options].filter((option) => !option.disabled);
    setValue(chosen, options[(options.indexOf(chosen.selectedOptions[0]) + 1) % options.length]?.value ?? "");
  } else if (chosen.matches(TEXT_FIELDS) && !sendKey(chosen, "2", 50) && !sendKey(chosen, "e", 69)) {
    // It takes no typing, as the field of a date picker may not.
    chosen.click();
  } else {
    chosen.focus();
    // One common letter leaves some results to look at.
    setValue(chosen, chosen.type === "range" ? chosen.max || "100" : isSearch(chosen) ? "e" : sampleFor(chosen, account, false));
    return chosen.localName === "input";
  }
  return false;
};

const stored = () => document.cookie + JSON.stringify([localStorage, sessionStorage]);
/** What changes without touching the document: styles that follow focus, and the values of fields. */
const look = () => document.body.innerText + stored() + all(FIELDS).map((field) => `${field.value}${field.checked}`);

const MAX_ANSWER_DELAY = 5000;
const wordsBesideChosen = () => document.body.innerText.replace(chosen.innerText ?? "", "");

/** Waits for the press's own timers while the page says nothing new. Returns whether it had to. */
probe.awaitAnswer = async () => {
  const started = performance.now();
  const isDue = () => probe.hasAnswerWithin(MAX_ANSWER_DELAY) && wordsBesideChosen() === wordsBeforePress;
  if (!armed || !isDue()) return false;
  while (isDue() && performance.now() - started < MAX_ANSWER_DELAY) await pause(25);
  return true;
};

/** Those that did not come by themselves. */
const ownEffects = () => state.effects - state.motions;

/** @param {string | URL} address */
const textAt = (address) => plainFetch(address).then((response) => response.text());

/** @param {FormData} fields */
const isSameWith = async (fields) => (await textAt(`${location.pathname}?${new URLSearchParams(fields)}`)) === (await textAt(location.pathname));

/**
 * Whether a form that is sent to its own page by GET is read by neither the server nor a script.
 * @param {FormData} fields
 */
async function isIgnored(fields) {
  if (!(await isSameWith(fields))) return false;
  const scripts = await Promise.all([...document.scripts].map((script) => (script.src ? textAt(script.src).catch(() => "") : script.text)));
  return !scripts.some((text) => /location\.search|searchParams/i.test(text));
}

/** @param {SubmitEvent} event */
function takeSubmission(event) {
  const form = event.target;
  const attribute = (name) => event.submitter?.getAttribute(`form${name}`) ?? form.getAttribute(name) ?? "";
  notice();
  if (!armed || event.defaultPrevented || attribute("method") === "dialog") return;
  noticeOutput();
  form.removeAttribute("target");
  // Its host, or another site, takes it.
  if (form.matches("[netlify], [data-netlify]") || new URL(attribute("action"), form.baseURI).origin !== location.origin) return event.preventDefault();
  if (!/^#?$/.test(attribute("action").trim()) || form.ownerDocument !== document || location.pathname.endsWith(".php")) return;
  const isPost = attribute("method").toLowerCase() === "post";
  if (isPost && !state.isStatic) return;
  event.preventDefault();
  const fields = new FormData(form, event.submitter);
  const typed = [...form.elements].filter((field) => filled.has(field));
  const button = event.submitter ?? form;
  // A form that only asks may be meant to come back with its fields in the address.
  const isForKeeping = typed.length > 0 && !typed.some(isSearch) && (KEEPING.test(labelOf(button)) || typed.every((field) => !field.name));
  // One that has stored something may count on the reload to show it.
  const isTaken = listens(form, ["submit"]) && !attribute("method") && stored() === armed.stored;
  const judge = async () => {
    if (isTaken && isForKeeping && (await isSameWith(fields).catch(() => false))) {
      witness("reloading_form", button);
      return "something";
    }
    if (isPost || (await isIgnored(fields).catch(() => false))) return { form_goes_nowhere: describe(form) };
    return { leads_to: new URL(`?${new URLSearchParams(fields)}`, location.href).href };
  };
  armed.sent = judge();
}

/** @param {{holds: boolean, is_static: boolean}} setting */
probe.arm = async ({ holds, is_static }) => {
  Object.assign(state, { onChange: undefined, isHeld: holds, wasHeld: false, isStatic: is_static });
  // Last in line, so that the page's own handlers come first.
  const root = chosen.getRootNode();
  const last = root.defaultView ?? root;
  last.removeEventListener("submit", takeSubmission);
  listen.call(last, "submit", takeSubmission);
  const judgeClock = await watchClock(chosen);
  // The scroll that brought the control into view is reported with the next frame.
  await nextFrame();
  timers.clear();
  answerTimers.clear();
  wordsBeforePress = wordsBesideChosen();
  const form = isSubmit(chosen) ? chosen.form ?? chosen : null;
  const isRefused = form && !form.noValidate && !chosen.formNoValidate && form.matches(":invalid");
  armed = { effects: ownEffects(), tickers: new Set(), look: look(), stored: stored(), text: document.body.innerText.length, isRefused, selfEffects: 0, judgeInput: watchInput(chosen), judgeResults: watchResults(chosen, judgeClock) };
  const watch = state.onChange;
  state.onChange = (records, isMotion) => {
    if (!isMotion && records.every((record) => chosen.contains(record.target))) armed.selfEffects++;
    watch?.(records, isMotion);
  };
  const isOpen = () => ownEffects() === armed.effects && !armed.hasNewLook;
  state.beforeMotion = () => {
    if (isOpen()) armed.hasNewLook = look() !== armed.look;
  };
  state.afterMotion = (changed) => {
    if (isOpen()) armed.look = look();
    for (const ticker of changed) armed.tickers.add(ticker);
  };
};

/** A link to nowhere only jumps to the top, which is no effect unless it says that it will. */
listen.call(window, "click", (event) => {
  if (armed && event.target.closest?.('a[href="#"], a[href=""]') && !/\btop\b|home|↑/i.test(chosen.outerHTML)) {
    event.preventDefault();
  }
});

/** Pressing it may rightly change nothing: it is the choice already made, or there is nothing to undo. */
const mayBeIdle = () =>
  NONSENSE.test(labelOf(chosen)) ||
  chosen.matches("[aria-pressed=true], [aria-checked=true], [class*=active i], [class*=selected i], [class*=current i], [class*=active i] > *") ||
  /\b(clear|reset|undo|redo|stop|pause|top|home|refresh|reload)\b/i.test(labelOf(chosen)) ||
  (/\bcancel\b/i.test(labelOf(chosen)) && !dialogOf(chosen));

const COMPLAINT = /\b(invalid|(not|enter) a valid|is required|must (be|have|contain)|please (enter|select|choose|fill|provide))\b/gi;

/** The form is still there, and the page now objects to what was typed. Whatever lies behind it has not been seen. */
function isRefusedByScript() {
  const complaints = (text) => text.match(COMPLAINT)?.length ?? 0;
  const isOnShow = (field) => field.value && isShown(field);
  const isSent = isSubmit(chosen) || ADVANCING.test(labelOf(chosen));
  return isSent && chosenFields.some(isOnShow) && !chosenFields.some((field) => field.type === "password") && complaints(wordsBesideChosen()) > complaints(wordsBeforePress);
}

/**
 * A small picture that says what it does.
 * @param {Element} element
 */
function isActionIcon(element) {
  const { width, height } = element.getBoundingClientRect();
  return width <= 64 && height <= 64 && /(\b|_)(delete|remove|trash|bin|edit|pencil)(\b|_)/i.test(namesOf(element));
}

/** @param {boolean} isPatient Whether to wait for what the press may only have set going. */
async function effect(isPatient) {
  state.isHeld = false;
  state.onChange = undefined;
  if (!armed) return "left";
  if (armed.sent) return armed.sent;
  if (armed.isRefused) return "refused";
  if (state.wasHeld) return "held";
  if (isPatient) await armed.judgeResults();
  if (armed.isJudged) return "something";
  if (isRefusedByScript()) return "refused";
  const ignoredInput = hasTimerWithin(3000) ? undefined : armed.judgeInput?.();
  if (ignoredInput) return ignoredInput;
  const isNative = isSubmit(chosen) || chosen.matches(`summary, ${FIELDS}, [type=reset], [popovertarget], [commandfor], a[href] *, label *, a[href^='javascript:' i]:not([href*='void'], [href='javascript:;'])`);
  const isWired = isHeard(chosen, PRESSES) || listeningPart(chosen) || (chosen.matches(REAL_LINKS) && listens(window, ["hashchange", "popstate"]));
  // A menu that opens as the mouse arrives needs no click, and what merely listens may be doing so for its children.
  if (isNative || armed.text > textBeforeHover || !(chosen.matches(`${CONTROLS}, a`) || isActionIcon(chosen))) return "something";
  const hasNewLook = () => armed.hasNewLook || look() !== armed.look;
  if (!isWired && !chosen.matches("a")) return ownEffects() === armed.effects && hasNewLook() ? "something" : "unwired";
  const hasChanged = () => ownEffects() > armed.effects || hasNewLook();
  const started = performance.now();
  while (isPatient && !hasChanged() && performance.now() - started < (hasTimerWithin(3000) ? 3500 : 300)) await pause(25);
  if (armed.selfEffects > 0 && armed.selfEffects === ownEffects() - armed.effects && !chosen.matches(REAL_LINKS)) return "only_itself";
  if (hasChanged()) return "something";
  if (!isWired) return "unwired";
  if (mayBeIdle() && listens(chosen, PRESSES)) return "something";
  return isPatient && armed.tickers.size > 0 && ((await maySteer(chosen, [...armed.tickers])) || hasChanged()) ? "something" : "nothing";
}

/** @param {boolean} isPatient */
probe.effect = (isPatient) => effect(isPatient).finally(() => Object.assign(state, { press: 0, beforeMotion: undefined, afterMotion: undefined }));
