// Lists the controls of the page as it stands, and says which are alike and which must wait.

const CONTROLS = `button, input:is([type=button], [type=submit], [type=image]), [role=button], [role=tab], [role=menuitem], [role=switch],
  [onclick], a:is([href="#"], [href=""], [href^="javascript:" i]), summary, input:is([type=checkbox], [type=radio])`;
const DISABLED = ":disabled, [aria-disabled=true], .disabled, .disabled > *";
const NOT_PRESSABLE = "[inert], [inert] *, [aria-current]:not([aria-current=false]), [aria-selected=true], [type=radio]:checked";
const REAL_LINKS = 'a[href]:not([href=""], [href="#"], [href^="javascript:" i])';
const PRESSES = ["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "touchstart", "touchend"];
const SIGNING_OUT = /\b(log|sign)[\s_-]?(out|off)\b/i;
const DESTROYING = /\b(delete|remove|destroy|clear|reset|empty|trash|discard|archive)\b|🗑/i;
const CLOSING = /\b(cancel|close|dismiss|back|no)\b|^[×✕✖x]$/i;
const RECOVERING = /forg[eo]t|reset|restore|recover|remind|resend/i;
const LANGUAGES = /^(english|deutsch|español|français|italiano|português|en|de|es|fr)$/i;
const ADVANCING = /\b(next|continue|more|forward)\b|^[›»→>]$/i;
const RETREATING = /^\W*(back|previous|prev)( (step|question|page))?\W*$/i;

/** @param {Element} element */
const isSentByEnter = (element) =>
  element.matches("form") && !element.querySelector("button:not([type=button]), [type=submit], [type=image]") &&
  element.querySelectorAll("input:not([type=hidden], [type=checkbox], [type=radio])").length === 1;

/**
 * Whether code listens to it, or to something around it.
 * @param {Element} element
 * @param {string[]} types
 */
const isHeard = (element, types) =>
  [...ancestry(element), element.ownerDocument, element.ownerDocument.defaultView].some((target) => listens(target, types));

/** As `isHeard`. Every element of a page is asked this. @type {(element: Element) => boolean} */
const isClickHeard = memoized((element) => {
  const parent = parentOf(element);
  return parent ? listens(element, ["click"]) || isClickHeard(parent) : isHeard(element, ["click"]);
});

/**
 * A plain link is left to the crawl. One that a script may take over, or that the crawl must not follow, is pressed.
 * @param {HTMLAnchorElement} link
 */
function isWorthPressing(link) {
  if (link.origin !== location.origin || link.matches("[download], [target=_blank]") || link.href === location.href) return false;
  if (link.hash && link.pathname === location.pathname && link.search === location.search) {
    const name = link.hash.slice(1);
    return listens(link, PRESSES) || (name !== "top" && !link.getRootNode().getElementById(name) && document.getElementsByName(name).length === 0 && document.scripts.length > 0);
  }
  return isClickHeard(link) || stageOf(link, []) !== "ordinary";
}

/**
 * @param {Element} element
 * @returns {"button" | "link" | "field" | undefined}
 */
function roleOf(element) {
  if (element.matches(REAL_LINKS)) return isWorthPressing(element) ? "link" : undefined;
  if (element.matches(CONTROLS) || isSentByEnter(element)) return "button";
  if (element.matches(FIELDS)) {
    const isLive = !element.form || (element.localName === "select" && listens(element, ["change", "input"]));
    return isLive && !element.matches("[readonly], [type=file], [type=password]") && isHeard(element, ["input", "change", "keydown", "keyup", "keypress"]) ? "field" : undefined;
  }
  if (element.matches("html, body, form, canvas, label:has(input), label[for], option, a *, button *, summary *, .CodeMirror *, .cm-editor *")) return undefined;
  if (listens(element, ["click", "dblclick"])) {
    // What listens for its children is no control itself, unless it looks like one.
    return hasPointer(element) || (!element.querySelector(`${CONTROLS}, a`) && !element.shadowRoot) ? "button" : undefined;
  }
  return isClickHeard(element) && hasPointer(element) && !hasPointer(ancestry(element)[1]) ? "button" : undefined;
}

/** @param {Element} element */
const hasPointer = (element) => getComputedStyle(element).cursor === "pointer";

/** The buttons that can be pressed now. */
const controls = () =>
  elementsIn(document).filter((element) => roleOf(element) === "button" && isShown(element) && !element.matches(`${DISABLED}, ${NOT_PRESSABLE}`));

/**
 * @param {Element} element
 * @param {HTMLInputElement[]} fields
 */
function switchesLanguage(element, fields) {
  const choice = isSubmit(element) && fields.length === 1 ? fields[0] : element;
  if (choice.localName === "select") return [...choice.options].some((option) => LANGUAGES.test(option.text.trim()) || /^en(-\w+)?$/i.test(option.value));
  return element.matches("button") && LANGUAGES.test(labelOf(element));
}

/**
 * @param {Element} element
 * @param {HTMLInputElement[]} fields
 */
const recoversAccount = (element, fields) =>
  isSubmit(element) && fields.length === 1 && /mail|user/.test(hintsOf(fields[0])) && RECOVERING.test(`${location.href} ${labelOf(element)}`);

/**
 * What is pressed early must not take away what is still to be tried.
 * @param {Element} element
 * @param {HTMLInputElement[]} fields
 */
function stageOf(element, fields) {
  const address = element.getAttribute("href") ?? element.getAttribute("formaction") ?? (isSubmit(element) ? element.form?.getAttribute("action") : "");
  const words = `${labelOf(element)} ${address ?? ""} ${element.getAttribute("class") ?? ""}`.replaceAll("_", " ");
  if (SIGNING_OUT.test(words)) return "sign_out";
  if (switchesLanguage(element, fields)) return "language";
  const passwords = fields.filter((field) => field.type === "password").length;
  if (passwords > 0 && (isSubmit(element) || (!element.form && /log|sign|regist|create|join|submit|continue|enter/i.test(labelOf(element))))) {
    const says = (text) => (/regist|sign.?up|create|join/i.test(text) ? "register" : /log.?[io]n|sign.?in/i.test(text) ? "sign_in" : undefined);
    return passwords > 1 ? "register" : says(labelOf(element)) ?? says(`${address} ${location.pathname}${location.hash}`) ?? "sign_in";
  }
  return DESTROYING.test(words) ? "destructive" : "ordinary";
}

/** @param {Element} element */
const isSubmit = (element) => element.matches("form") || (Boolean(element.form) && ["submit", "image"].includes(element.type));

/**
 * Whether it is in one of several records, such as a table's row, that say more than its own label.
 * @param {Element} element
 */
function isInRow(element) {
  const length = element.textContent.trim().length;
  const isRepeated = (row) =>
    [row.previousElementSibling, row.nextElementSibling].some((other) => other?.localName === row.localName && other.classList[0] === row.classList[0]);
  const isRecord = (row) => row.matches("li, tr, article") || (row.matches("div[class]") && isRepeated(row));
  return ancestry(element).slice(1, 6).some((row) => isRecord(row) && row.textContent.trim().length > length + 1);
}

/** The dialog that it is in. @type {(element: Element) => Element | undefined} */
const dialogOf = memoized((element) => {
  const isNamed = (each) => /modal|dialog|popup/i.test(kindOf(each)) && getComputedStyle(each).position === "fixed";
  const parent = parentOf(element);
  return element.matches("dialog, [role=dialog], [role=alertdialog]") || isNamed(element) ? element : parent && dialogOf(parent);
});

/**
 * Dialogs are built alike, and the Cancel of one is not that of another. The rest of a title may name a record.
 * @param {Element} element
 */
const dialogTitle = (element) => gistOf(dialogOf(element)?.querySelector("h1, h2, h3, h4, h5")?.textContent.trim() ?? "").split(/\s+/).slice(0, 2).join(" ");

/** Each control under a key that it still has after the page has drawn it anew. @returns {Map<string, Element>} */
function controlsByKey() {
  const found = new Map();
  const counts = new Map();
  let rules;
  for (const element of elementsIn(document)) {
    if (!roleOf(element) || element.matches(NOT_PRESSABLE)) continue;
    if (!isShown(handleOf(element)) && !hoverHost(element, (rules ??= hoverRules()))) continue;
    const key = element.matches(REAL_LINKS) ? `link ${element.href}` : describe(element).key + dialogTitle(element);
    counts.set(key, (counts.get(key) ?? 0) + 1);
    // The first of several links to one place stands for all.
    if (!element.matches(REAL_LINKS) || counts.get(key) === 1) found.set(`${key} ${counts.get(key)}`, element);
  }
  return found;
}

/**
 * A styled checkbox is hidden, and its label takes the click.
 * @param {Element} element
 */
const handleOf = (element) =>
  (element.matches("[type=checkbox], [type=radio]") && !(isVisible(element) && landing(element).point) && [...element.labels].find(isVisible)) || element;

/**
 * Slid out of the window, faded out or clipped away, as a closed drawer is.
 * @param {Element} element
 */
function isPutAway(element) {
  if (!isShown(element) || landing(element).point) return false;
  const box = element.getBoundingClientRect();
  const isOutside = (edge) => box.right <= edge.left || box.left >= edge.right || box.bottom <= edge.top || box.top >= edge.bottom;
  const hides = (above) => {
    const style = getComputedStyle(above);
    const edge = above.getBoundingClientRect();
    if (style.position === "fixed" && !isInView(above)) return true;
    const isClipping = /hidden|clip/.test(style.overflow) && !/auto|scroll/.test(style.overflow) && !above.matches("html, body");
    return (isClipping && isOutside(edge)) || (style.overflow !== "visible" && (edge.height === 0 || edge.width === 0) && !above.matches("html, body"));
  };
  return !isVisible(element) || box.right + scrollX <= 0 || box.bottom + scrollY <= 0 && !ancestry(element).some((above) => above.scrollTop > 0) || ancestry(element).some(hides);
}

/** @param {Element} element */
const positionOf = (element) => Array.prototype.indexOf.call(element.parentNode.children, element);

/** Siblings of another kind, such as a dialog or a message, come and go. @type {(element: Element) => string} */
const spotOf = memoized((element) => {
  const kind = (each) => `${each.localName}.${each.classList[0] ?? ""}`;
  const parent = parentOf(element);
  let twins = 0;
  for (let other = element.previousElementSibling; other && twins < 50; other = other.previousElementSibling) twins += kind(other) === kind(element);
  return `${parent ? spotOf(parent) : ""}>${element.matches("html, body") ? "" : kind(element)}${twins}`;
});

function listControls() {
  const fields = openFields();
  const listed = [];
  for (const [key, element] of controlsByKey()) {
    // A backdrop may lie under the layer that takes its clicks.
    if (isPutAway(handleOf(element)) || (coversWindow(element) && !landing(element).point)) continue;
    const role = roleOf(element);
    const own = role === "button" && !element.matches("[type=checkbox], [type=radio]") ? fieldsFor(element, fields) : [];
    const isDisabled = element.matches(DISABLED);
    if (isDisabled && own.length === 0) continue;
    const label = labelOf(element);
    const place = placeOf(element);
    const stage = stageOf(element, own);
    let likeness = { group: "slot", family: `${place} ${ancestry(element).map(positionOf)}` };
    if (isInRow(element)) likeness = { group: "row", family: `${place} ${element.classList[0]} ${label.split(" ")[0].replace(/\d+/g, "0").slice(0, element.matches("button") ? 20 : 0)}` };
    else if (/^\d+$/.test(label) || (!label && !element.matches(`${CONTROLS}, ${FIELDS}`))) likeness = { group: "cell", family: `${place} ${element.classList[0]?.replace(/\d+/g, "0")}` };
    else if (element.closest("nav, header, footer, aside")) likeness = { group: "frame", family: key };
    listed.push({
      control: { ...describe(element), key },
      ...likeness,
      spot: spotOf(element),
      role,
      stage,
      target: role === "link" ? element.href : null,
      is_disabled: isDisabled,
      has_data_attributes: ancestry(element).slice(0, 2).some((each) => each.getAttributeNames().some((name) => /^(data-|aria-controls)/.test(name))),
      is_submit: isSubmit(element),
      adds_text: addsText(element, own),
      edits_sample: own.some((field) => !filled.has(field) && SAMPLE.test(field.value)) && savesRecord(element),
      recovers_account: recoversAccount(element, own),
      is_closing: CLOSING.test(label),
      is_advancing: ADVANCING.test(label) || element.localName === "select",
      is_retreating: RETREATING.test(label),
    });
  }
  return listed;
}
