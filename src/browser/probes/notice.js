// Looks at the page for what a person would see is wrong.

const NONSENSE = /\bNaN\b|\[object [A-Z]\w+\]|\bInvalid Date\b|<(bound method|built-in (method|function)|function) \w+|<[\w.]+ object at 0x|(?<![\w"'-])(undefined|null)(?![\w"'-])|\[native code\]|<(QuerySet \[|generator object)|\bid=\d+,? \w+='[^']*'|[$€£]\d+\.\d*(0{8}|9{8})\d*|[$€£]\d+\.\d{3,}\.\d\d(?![\d.])|[$€£]-?Infinity|\bInfinity ?%/;
const UNRENDERED = /\{\{\s*[\w$][\w.$|() ]*\}\}|(?<=^|\s)\{[a-z_]\w*(\.\w+)+\}|\$\{[\w.$()]+\}|<%[=-].*%>|\{% \w+.*%\}|^<p>.*?<\/p>/;
/** How Python shows an object, by the name of its class. */
const OBJECT_TEXT = /<([A-Z]\w+):? [^<>=]{1,60}>|\b([A-Z]\w+) object \(\w+\)|\b[A-Z]\w+\((\w+=\w+, )?(\w+=)?'[^']*'[^()]*\)/;
const MISSING_IN_ADDRESS = /\/(undefined|null|NaN|\[object%20Object\])(?=[/?]|$)/;
const ERROR_TEXT = /\b(Type|Reference|Syntax|Range)Error: .{3,80}|Cannot read propert.{3,60}|\S+ is not (a function|iterable)|Unexpected token '.{3,60}|Traceback \(most recent|^(oops\W+)?something went wrong|^Unexpected Application Error|^Application error: /i;
const NOT_FOUND = /^(error:? )?404\b|^(oops\W+)?(page )?not found\W*$|\bpage (was |is )?not found|\bpage (could not be found|does ?n.t exist|does not exist)/i;
const LOADING = /^(loading|please wait)$|^(loading|please wait|fetching|saving|submitting|sending|searching|processing)\b[\w ]{0,30}(\.\.\.|…)$/i;
const QUOTING = "code, pre, kbd, samp, textarea, script, style, noscript, [contenteditable]";
const DIALOGS = "dialog[open], [role=dialog], [role=alertdialog], [role=menu], [role=listbox], [aria-modal=true], :popover-open";
const MEDIA = "img, svg, canvas, video, audio, iframe, object, embed, input, select, textarea, button";
/** A few pixels come of rounding and of shadows. */
const OVERFLOW_MARGIN = 16;

/** @typedef {{kind: string, text: string, context?: string, title?: string, element: ReturnType<typeof describe>}} Symptom */

/** @param {Element} element */
const ownText = (element) =>
  [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).map((node) => node.data).join("").trim().replace(/\s+/g, " ");

/** @param {Element} element */
const hasOpenDialog = (element) => all(DIALOGS).some((dialog) => isVisible(dialog) && isInView(dialog) && !ancestry(element).includes(dialog));

/**
 * What it shows is made at run time, so the source is found by the markup around it.
 * @param {Element} element
 * @param {string} text
 */
function describeHolder(element, text) {
  const named = ancestry(element).slice(0, 3).flatMap((each) => [each.id && `"${each.getAttribute("id")}"`, each.getAttribute("class") && `"${each.getAttribute("class")}"`]);
  const words = (element.innerText ?? "").split(text).map((part) => part.trim()).filter((part) => /\p{L}{3}/u.test(part));
  const holder = describe(element);
  return { key: `${placeOf(element)} ${element.classList[0]}`, name: holder.name, clues: [...named.slice(0, 2), ...words, ...named.slice(2), ...holder.clues].filter(Boolean) };
}

/**
 * A page that quotes code, and a sentence about templates, show such text on purpose.
 * @param {string} text
 * @param {Element} element
 */
const isUnrendered = (text, element) =>
  UNRENDERED.test(text) && !element.matches("input") && (text.startsWith("<p>") || text.split(" ").length <= 8) && all("code, pre").length === 0;

/**
 * @param {Element[]} visible
 * @returns {Symptom[]}
 */
function linksToNoRecord(visible) {
  const found = [];
  for (const link of visible.filter((each) => each.matches("a[href]") && !each.matches(DISABLED) && each.origin === location.origin)) {
    const [part, value] = (link.pathname + link.hash).match(MISSING_IN_ADDRESS) ?? [];
    // A manual may have a page of that name.
    if (part && !link.textContent.toLowerCase().includes(value.toLowerCase())) found.push({ kind: "link_to_no_record", text: link.href, context: part, element: describeHolder(link, part) });
  }
  return found;
}

/**
 * @param {Element[]} visible
 * @returns {Symptom[]}
 */
function wrongTexts(visible) {
  const found = [];
  for (const element of visible) {
    const isField = element.matches("input:not([type=password], [type=checkbox], [type=radio])");
    const text = isField ? element.value : ownText(element);
    if (!text || element.closest(QUOTING)) continue;
    const add = (kind, [shown]) => {
      // The words on both sides, by which an author's own sentence is known.
      const [before, ...rest] = text.split(shown);
      const context = text === shown ? `>${text}<` : before.match(/\S*\s?$/)[0] + shown + rest.join(shown).match(/^\s?\S*/)[0];
      found.push({ kind, text: shown, context, element: describeHolder(element, shown) });
    };
    const error = text.length < 200 && text.match(ERROR_TEXT);
    const nonsense = text.match(NONSENSE);
    const isProse = /^(undefined|null)$/.test(nonsense?.[0]) && (text.split(" ").length > 10 || /[{}]/.test(text));
    if (error) add("error_text", error);
    else if (nonsense && !isProse) add("nonsense", nonsense);
    else if (isUnrendered(text, element)) add("unrendered", text.match(UNRENDERED));
    else if (OBJECT_TEXT.test(text) && text.length < 200 && all("code, pre").length === 0) add("object_text", text.match(OBJECT_TEXT));
    else if (NOT_FOUND.test(text) && text.length < 60 && !element.closest("a, nav, li, td, button") && (element.matches("h1, h2") || document.body.innerText.length < 400)) add("not_found", [text]);
  }
  return found;
}

/**
 * A record's picture with no address. One with an id or with data waits for a script to give it one.
 * @param {Element} element
 */
const lacksSource = (element) =>
  element.localName === "img" && Boolean(element.alt) && !element.getAttribute("src") && !element.matches("[id], [srcset], picture > *") &&
  !element.getAttributeNames().some((name) => /src$|^data-(?!v-)/.test(name) && name !== "src") && isInRow(element);

/** @param {Element} element */
function isLoadingSign(element) {
  if (!isInView(element) || element.closest(`${QUOTING}, a, nav`)) return false;
  const spins = () => element.getAnimations({ subtree: true }).some((animation) => animation.effect.getComputedTiming().endTime === Infinity);
  const words = element.matches("img[src*='.gif'], img[src*='.svg']") ? element.alt : ownText(element);
  return LOADING.test(words) || element.matches("[aria-busy=true]") || (/spin|load|skeleton/i.test(kindOf(element)) && spins());
}

/** @param {Element} element */
const isPainted = (element) => {
  const style = getComputedStyle(element);
  const hasColour = !/^rgba\(.*, 0(\.0\d*)?\)$/.test(style.backgroundColor);
  return isVisible(element) && (hasColour || style.backgroundImage !== "none" || style.backdropFilter !== "none" || element.matches(MEDIA) || ownText(element) !== "");
};

/** @param {Element[]} visible */
const isBlank = (visible) =>
  !visible.some((element) => ownText(element) || element.matches(MEDIA) || (!element.matches("html, body") && getComputedStyle(element).backgroundImage.includes("url("))) &&
  !(document.body.checkVisibility({ opacityProperty: true }) && document.body.innerText.trim()) && visible.filter(isPainted).length < 4 && !document.querySelector("meta[http-equiv=refresh i], frameset");

/**
 * What keeps the mouse from a control, if a person could not get it out of the way.
 * @param {Element} control
 * @param {boolean} mayScroll
 * @returns {Symptom | undefined}
 */
function obstacle(control, mayScroll) {
  if (!(mayScroll || isInView(control)) || control.matches(`${DISABLED}, ${NOT_PRESSABLE}, [aria-hidden=true] *`)) return undefined;
  const { cover } = mayScroll ? landingAfterScroll(control) : landing(control);
  if (!cover || isPutAway(control) || isTooling(cover) || hasOpenDialog(control)) return undefined;
  const around = ancestry(control);
  // A menu that unfolds as the mouse arrives clips its entries until then.
  const { left, width } = control.getBoundingClientRect();
  if (around.slice(1, -2).some((each) => /hidden|clip/.test(getComputedStyle(each).overflowX) && each.getBoundingClientRect().right < left + width / 2)) return undefined;
  if (getComputedStyle(control).pointerEvents === "none") {
    const looksOff = control.matches("a, [class*=disabled i], [class*=active i], [class*=loading i]") || around.some((each) => getComputedStyle(each).opacity < 1);
    return looksOff ? undefined : { kind: "ignores_mouse", text: "", element: describe(control) };
  }
  const layers = ancestry(cover).filter((each) => !around.includes(each));
  const layer = layers.at(-1);
  if (!layer || layers.some((each) => each.matches(`a, label, ${CONTROLS}, ${FIELDS}, iframe`))) return undefined;
  const isClear = !layers.some(isPainted);
  const isStuck = mayScroll && layers.some((each) => /fixed|sticky/.test(getComputedStyle(each).position));
  // A layer that can be seen through may be the backdrop of a dialog or a menu, which is then on top of it.
  const isAbove = (other) => isVisible(other) && landing(other).point && ancestry(other).some((each) => each === layer || (/fixed|absolute/.test(getComputedStyle(each).position) && !around.includes(each)));
  const hasWayOut = (isVisible(layer) && layers.some((each) => listens(each, PRESSES))) || all(`a[href], ${CONTROLS}`).some((other) => isAbove(other) && (!isClear || layer.contains(other) || coversWindow(cover)));
  const isPassing = !isClear && (timers.size > 0 || layer.matches("[role=status], [role=alert], [aria-live]") || isLoadingSign(cover));
  if (hasWayOut || isPassing || !(isClear || isStuck)) return undefined;
  const element = describe(layer);
  return { kind: "covered", text: describe(control).name, element: { ...element, clues: [...element.clues.slice(0, -1), `.${layer.classList[0]}`, ...describe(control).clues] } };
}

/** @param {Element} element */
const coversWindow = (element) => element.getBoundingClientRect().width >= innerWidth * 0.9 && element.getBoundingClientRect().height >= innerHeight * 0.9;

/**
 * By how much the window's edge cuts through an element's own words. What is moved or placed there on purpose does not count.
 * @param {Element} element
 */
function cutOff(element) {
  const range = element.ownerDocument.createRange();
  range.selectNodeContents(element);
  const { left, right } = range.getBoundingClientRect();
  const excess = right > 0 && left < innerWidth && ownText(element) ? Math.max(-left, right - innerWidth) : 0;
  const isInFlow = (each) => {
    const style = getComputedStyle(each);
    return each.matches("html, body") || (style.overflowX === "visible" && style.transform === "none" && !/absolute|fixed/.test(style.position));
  };
  return excess > OVERFLOW_MARGIN && isVisible(element) && ancestry(element).every(isInFlow) ? excess : 0;
}

/** @returns {Symptom | undefined} */
function overflow() {
  const page = document.documentElement;
  // A phone shrinks a page that does not say it fits.
  if (innerWidth < 1000 && !document.querySelector("meta[name=viewport][content*=device-width]")) return undefined;
  const isClipped = [page, document.body].some((each) => /hidden|clip/.test(getComputedStyle(each).overflowX));
  const inPage = () => elementsIn(document).filter((element) => element.ownerDocument === document && !element.matches("html, body"));
  // With `overflow: auto` on both, it is the body that scrolls.
  const width = Math.max(page.scrollWidth, document.body.scrollWidth);
  const excess = Math.round(isClipped ? inPage().reduce((most, element) => Math.max(most, cutOff(element)), 0) : width - page.clientWidth);
  if (excess <= OVERFLOW_MARGIN) return undefined;
  const edge = (element) => element.getBoundingClientRect().right + scrollX;
  // What is fixed, such as a toast that slides in, never widens the page.
  const isContained = (element) =>
    ancestry(element).slice(0, -2).map((each) => getComputedStyle(each)).some((style, level) => style.position === "fixed" || (level > 0 && style.overflowX !== "visible"));
  const sticking = inPage().filter((element) => isShown(element) && edge(element) > page.clientWidth + OVERFLOW_MARGIN && !isContained(element));
  // A drawing surface has the size that its game or chart needs.
  if (sticking.some((element) => element.matches("canvas"))) return undefined;
  const culprit = sticking.find((element) => edge(element) >= width - OVERFLOW_MARGIN) ?? sticking[0] ?? document.body;
  const classes = writtenClasses(culprit);
  const selectors = [culprit.id && `#${culprit.getAttribute("id")} {`, ...classes.map((name) => `.${name} {`), culprit.localName.includes("-") && `${culprit.localName} {`];
  const name = `<${culprit.localName}>${classes[0] ? ` .${classes[0]}` : ""}`;
  return { kind: "overflow", text: `${excess}`, element: { key: name, name: `the ${name}`, clues: [...selectors.filter(Boolean), ...describe(culprit).clues] } };
}

/**
 * Returns whether the page lets the browser act on it.
 * @param {Element} element
 * @param {string} key
 * @param {number} keyCode
 */
const sendKey = (element, key, keyCode) =>
  element.dispatchEvent(new KeyboardEvent("keydown", { key, code: key, keyCode, which: keyCode, bubbles: true, cancelable: true, composed: true }));

/** @param {Element} element */
async function keepsFocus(element) {
  const hasFocus = () => element.getRootNode().activeElement === element;
  if (listens(element, ["blur", "focusout"]) && !element.closest(DIALOGS)) {
    element.focus({ preventScroll: true });
    element.blur();
    await pause(20);
    if (hasFocus()) return true;
  }
  if (!isHeard(element, ["keydown"]) || sendKey(element, "Tab", 9)) return false;
  element.focus({ preventScroll: true });
  const holdsTab = async () => !sendKey(element, "Tab", 9) && (await nextFrame(), hasFocus());
  if (!(await holdsTab())) return false;
  // An editor takes Tab, and a dialog holds it, until Escape.
  sendKey(element, "Escape", 27);
  await probe.quiet();
  return isShown(element) && holdsTab();
}

/** @returns {Promise<Symptom[]>} */
probe.keyboardTraps = async () => {
  // Settled first, as a game may take Tab for a move and leave its starting score.
  probe.isGame();
  for (const element of all(`${FIELDS}, button, a[href], [tabindex], [contenteditable]`).filter((each) => isShown(each) && each.tabIndex >= 0 && !each.disabled)) {
    if (await keepsFocus(element)) return [{ kind: "keyboard_trap", text: "", element: describe(element) }];
  }
  return [];
};

/**
 * @param {boolean} mayScroll
 * @returns {Symptom[]}
 */
function symptoms(mayScroll) {
  const visible = elementsIn(document).filter(isVisible);
  const whole = { key: "", name: "the page", clues: ["<body"] };
  if (isBlank(visible)) return [{ kind: "blank", text: "", element: whole }];
  const found = [...wrongTexts(visible), ...linksToNoRecord(visible), ...fieldSymptoms(), ...unreadableTexts(visible), ...witnessed];
  found.push(...misplaced(visible), ...sharedAddresses(visible), ...wrongFigures(visible), ...twinLinks(visible), ...wrongOrder(visible));
  const buried = buriedDialogs(visible);
  found.push(...buried);
  const sign = visible.find(isLoadingSign);
  if (sign) found.push({ kind: "loading", text: ownText(sign), element: describe(sign) });
  for (const image of visible.filter((each) => each.matches("img[src]") && each.complete && each.naturalWidth === 0)) {
    if (image.currentSrc.startsWith(`${location.origin}/`) && !image.currentSrc.endsWith("://")) found.push({ kind: "broken_image", text: image.currentSrc, element: describe(image) });
  }
  for (const image of visible.filter(lacksSource)) found.push({ kind: "sourceless_image", text: "", element: describeHolder(image, image.alt) });
  const wide = overflow();
  const { scrollX: left, scrollY: top } = window;
  for (const control of visible.filter((each) => each.matches(`${CONTROLS}, a[href], ${FIELDS}`) && !each.matches("[type=checkbox], [type=radio], [type=file]")).slice(0, 100)) {
    const blocked = buried.length === 0 && obstacle(control, mayScroll);
    if (blocked) found.push(blocked);
    if (blocked) break;
  }
  if (scrollX !== left || scrollY !== top) window.scroll({ left, top, behavior: "instant" });
  return wide ? [...found, wide] : found;
}

/** Whether the markup is written for a library that brings it to life, such as htmx, Alpine or Vue. */
const awaitsFramework = () =>
  Boolean(document.querySelector(":not(:defined), script[type*=babel], script[type^=py]")) ||
  all("*").some((element) => element.getAttributeNames().some((name) => /^((data-)?(hx|ng|up)-|[xv]-|wire:|[@:_])/.test(name)));

/** @param {boolean} mayScroll */
function survey(mayScroll) {
  const isPage = document.contentType.includes("html") && Boolean(document.body);
  const links = isPage ? all("a[href]").filter((link) => link.origin === location.origin && !link.matches(DISABLED)) : [];
  const shownFields = isPage ? openFields() : [];
  return {
    url: location.href,
    status: performance.getEntriesByType("navigation")[0]?.responseStatus ?? 200,
    is_page: isPage,
    controls: isPage ? listControls() : [],
    symptoms: isPage ? symptoms(mayScroll) : [],
    links: links.map((link) => [link.href, link.getAttribute("href")]),
    record_links: recordLinks(links),
    fields: shownFields.map((field) => describe(field).key),
    shows_sample: isPage && showsSample(),
    asks_for_password: shownFields.some((field) => field.type === "password"),
    scripts: [...document.scripts].filter((script) => script.type !== "module").map((script) => script.src),
    awaits_framework: isPage && awaitsFramework(),
    stored: isPage && location.origin !== "null" ? stored() : "",
    local_storage: isPage && location.origin !== "null" && localStorage.length > 0 ? JSON.stringify(localStorage) : null,
    keys_read: [...keysRead],
    text: document.body?.innerText.slice(0, 20000) ?? "",
  };
}

/** @param {boolean} mayScroll */
probe.survey = (mayScroll) => withMemos(() => survey(mayScroll));
