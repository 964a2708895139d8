// Finds elements, in shadow trees and frames too, names them, and tells whether a click can land on them.

/** What a development server lays over the page. */
const TOOLING = "nextjs-portal, vite-error-overlay, astro-dev-toolbar, #webpack-dev-server-client-overlay, #djDebug, #__vue-devtools-container__, #vue-inspector-container, #nuxt-devtools-container, .tsqd-parent-container";

/**
 * @param {Document | ShadowRoot} root
 * @returns {Element[]}
 */
const elementsIn = memoized((root) => {
  const found = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT, (element) =>
    element.matches(`head, ${TOOLING}`) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT);
  while (walker.nextNode()) {
    const element = walker.currentNode;
    found.push(element);
    const inner = element.shadowRoot ?? state.shadows.get(element) ?? (element.localName === "iframe" && isShown(element) ? element.contentDocument : null);
    for (const each of inner ? elementsIn(inner) : []) found.push(each);
  }
  return found;
});

/** @param {string} selector */
const all = (selector) => elementsIn(document).filter((element) => element.matches(selector));

/** @param {Element} element */
const parentOf = (element) => element.assignedSlot ?? element.parentElement ?? element.getRootNode().host;

/** The element and those around it, as far as its own document goes. @type {(element: Element) => Element[]} */
const ancestry = memoized((element) => {
  const parent = parentOf(element);
  return parent ? [element, ...ancestry(parent)] : [element];
});

/** @param {Element} element */
const isTooling = (element) => ancestry(element).some((each) => each.matches(TOOLING));
/** @param {Element} element */
const isShown = (element) => element.checkVisibility({ visibilityProperty: true }) && element.getClientRects().length > 0;

/**
 * Drawn, and neither transparent nor shrunk to a point for screen readers.
 * @param {Element} element
 */
function isVisible(element) {
  const box = element.getBoundingClientRect();
  return element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) && box.width > 1 && box.height > 1;
}

/** @param {Element} element */
function isInView(element) {
  const box = element.getBoundingClientRect();
  const view = element.ownerDocument.defaultView;
  return box.bottom > 0 && box.right > 0 && box.top < view.innerHeight && box.left < view.innerWidth;
}

/** @param {Element} element */
function labelOf(element) {
  const isField = element.matches("input:not([type=button], [type=submit], [type=reset]), select, textarea");
  const slotted = () => element.querySelector("slot")?.assignedNodes().map((node) => node.textContent).join("");
  const own = isField ? element.labels?.[0]?.innerText.split("\n")[0] || element.placeholder : element.innerText || slotted();
  const text = element.matches("form, html, body, ul, ol") ? "" : own || (element.matches("input") && !isField && element.value);
  return (element.getAttribute("aria-label") || text || element.getAttribute("title") || "").trim().replace(/\s+/g, " ").slice(0, 40);
}

/** @param {Element} element */
const kindOf = (element) => `${element.localName}.${element.getAttribute("class") ?? ""}#${element.getAttribute("id") ?? ""}`;

/**
 * What the markup calls it and its icon.
 * @param {Element} element
 */
const namesOf = (element) =>
  [element, ...element.querySelectorAll("img, svg, i")].slice(0, 3).map((each) => [kindOf(each), each.getAttribute("alt"), each.getAttribute("src")?.slice(0, 200)].join(" ")).join(" ");

/**
 * Its place in the page, without the classes and ids that change with the page's state.
 * @param {Element} element
 */
const placeOf = (element) => `${ancestry(element).slice(0, 6).map((each) => each.localName).join("<")}[${element.getAttribute("type") ?? ""}]`;

/**
 * A label with words is the same label whatever count or punctuation it has just now.
 * @param {string} label
 */
function gistOf(label) {
  if (/^\d+$/.test(label)) return label;
  const counted = label.replace(/\d+/g, "0");
  return /\p{L}{2}/u.test(label) ? counted.replace(/[.,:;!?…]/g, "") : counted;
}

/**
 * CSS modules put a hash beside the name that was written.
 * @param {Element} element
 */
const writtenClasses = (element) =>
  [...element.classList].map((name) => name.match(/-module__.+__(.+)$/)?.[1] ?? name.match(/^_(.+)_\w+_\d+$/)?.[1] ?? name);

/** @param {Element} element */
function describe(element) {
  const label = labelOf(element);
  const id = element.getAttribute("id");
  const name = element.getAttribute("name");
  const classes = element.getAttribute("class");
  const source = element.getAttribute("src");
  const target = element.getAttribute("href");
  const noun = element.matches("a") ? "link" : element.matches("[type=submit], [type=button]") ? "button" : element.matches("button, form, input") ? element.localName : `<${element.localName}>`;
  const tag = element.cloneNode(false).outerHTML.match(/^<[^>]*>/)?.[0] ?? "";
  // The label may have parts that are made at run time.
  const words = [...element.childNodes].find((node) => node.nodeType === Node.TEXT_NODE && /\p{L}{3}/u.test(node.data))?.data.trim().slice(0, 40);
  const modules = writtenClasses(element).filter((each) => !element.classList.contains(each)).flatMap((each) => [`styles.${each}}`, `styles['${each}']`]);
  // A bare number is in any file.
  const phrase = /\p{L}/u.test(label) && label;
  const picture = element.querySelector(":scope > img[alt]")?.alt.slice(0, 40);
  const clues = [
    id && `id="${id}"`, label && `${tag}${label}`, name && `name="${name}"`, label && `>${label}<`, tag.includes(" ") && tag,
    target?.length > 1 && `"${target}"`, source, phrase, words && `>${words}`, words && ` ${words}`, classes && `"${classes}"`, ...modules, id,
  ];
  const which = label ? `“${label}”` : id ? `#${id}` : picture && element.matches("a, button") ? `“${picture}”` : name ?? target ?? source?.split("/").pop().slice(0, 40) ?? (classes ? `.${writtenClasses(element)[0]}` : "");
  // One with no words and no attributes of its own is found by a neighbour.
  const neighbour = !which && element.parentElement?.querySelector("[placeholder], [id]");
  if (neighbour) clues.push(`"${neighbour.getAttribute("placeholder") ?? neighbour.getAttribute("id")}"`);
  const send = !which && element.form?.querySelector("[type=submit], button:not([type])");
  if (send) clues.push(`>${labelOf(send)}<`);
  const key = `${placeOf(element)} ${gistOf(label)} ${name ?? ""}`;
  return { key, name: `the ${noun} ${which}`.trim(), clues: [...clues, `<${element.localName}`].filter(Boolean) };
}

/** @param {Element} element */
const bringIntoView = (element, block = "center") => element.scrollIntoView({ block, inline: "nearest", behavior: "instant" });

/**
 * Where in the window a click reaches the element as things stand, or else what takes the click.
 * @param {Element} element
 * @returns {{point?: number[], cover?: Element}}
 */
function landing(element) {
  const root = element.getRootNode();
  const box = [...element.getClientRects()].find((each) => each.width > 0 && each.height > 0);
  const spread = [[0.5, 0.5], [0.15, 0.2], [0.85, 0.8], [0.85, 0.2], [0.15, 0.8]].map((place) => [box, ...place]);
  // Of an entry in a folded menu, only the icon shows.
  const icon = element.querySelector("img, svg, i")?.getBoundingClientRect();
  let cover;
  for (const [part, across, down] of box ? [...spread, ...(icon?.width ? [[icon, 0.5, 0.5]] : [])] : []) {
    const point = [part.left + part.width * across, part.top + part.height * down];
    const hit = root.elementFromPoint(...point);
    if (!hit) continue;
    if (!ancestry(hit).includes(element) && !(hit === root.host && element.querySelector("slot"))) {
      cover ??= hit;
      continue;
    }
    for (let frame = element.ownerDocument.defaultView.frameElement; frame; frame = frame.ownerDocument.defaultView.frameElement) {
      const edge = frame.getBoundingClientRect();
      point[0] += edge.left + frame.clientLeft;
      point[1] += edge.top + frame.clientTop;
      const above = frame.getRootNode().elementFromPoint(...point);
      if (above !== frame) return { cover: above ?? undefined };
    }
    return { point };
  }
  return { cover };
}

/**
 * As `landing`, after any scrolling that helps.
 * @param {Element} element
 */
function landingAfterScroll(element) {
  let found = landing(element);
  for (const block of ["center", "start", "end"]) {
    if (found.point) break;
    bringIntoView(element, block);
    found = landing(element);
  }
  return found;
}

/** The style rules that show something while the mouse is over something else. @returns {{host: string, shown: string}[]} */
function hoverRules() {
  const rulesOf = (group) => [...(group.cssRules ?? [])].flatMap((rule) => [rule, ...rulesOf(rule)]);
  const readable = [...document.styleSheets].filter((sheet) => !sheet.href || sheet.href.startsWith(`${location.origin}/`));
  const showing = readable.flatMap(rulesOf).filter((rule) => rule.selectorText?.includes(":hover") && (rule.style.display || rule.style.visibility));
  const selectors = showing.flatMap((rule) => rule.selectorText.split(",")).filter((selector) => /:hover\s*[\s>]\s*\S/.test(selector));
  const rules = selectors.map((selector) => ({ host: selector.split(":hover")[0], shown: selector.replaceAll(":hover", "") }));
  return rules.filter((rule) => CSS.supports(`selector(${rule.host})`) && CSS.supports(`selector(${rule.shown})`));
}

/**
 * What the mouse must be over for a hidden element to show.
 * @param {Element} element
 * @param {{host: string, shown: string}[]} rules
 */
const hoverHost = (element, rules) =>
  rules.map((rule) => element.closest(rule.shown)?.parentElement?.closest(rule.host)).find((host) => host && isShown(host));
