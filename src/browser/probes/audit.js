// Runs axe-core, and says enough about what fails for its template to be found.

/** With fewer links, a menu costs less to check than to recognise. */
const MIN_MENU_LINKS = 10;

probe.hasAxe = () => Boolean(window.axe?.run);

/**
 * The same for two menus only if their markup, the markup around them and the page's styles are.
 * @param {Element} menu
 */
function signatureOf(menu) {
  const styles = [...document.styleSheets].map((sheet) => sheet.href ?? [...sheet.cssRules].map((rule) => rule.cssText));
  const text = [innerWidth, styles, ancestry(menu).map((each) => each.cloneNode(false).outerHTML), menu.outerHTML, menu.innerText].join();
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 31) + text.charCodeAt(index)) | 0;
  return `${text.length} ${hash}`;
}

/**
 * The classes and words near an element. The file that made it is likely to have them too.
 * @param {Element} element
 */
function surroundingsOf(element) {
  const found = new Set();
  for (const group of ancestry(element)) {
    for (const each of [group, ...group.querySelectorAll(":not(script, style)")].slice(0, 30)) {
      const texts = [ownText(each), each.matches("[type=submit]") ? each.value : ""];
      const phrases = texts.flatMap((text) => text.match(/\p{L}[\p{L} ]{2,40}\p{L}/gu) ?? []);
      for (const clue of [each.getAttribute("class"), ...phrases]) found.add(clue?.trim());
    }
    for (const empty of [undefined, ""]) found.delete(empty);
    if (found.size >= 4 || group.matches("form")) break;
  }
  return [...found].slice(0, 30);
}

/** @param {Element} element */
function describeFailing(element) {
  const described = describe(element);
  // A layout may leave the tag out, or leave it to its framework.
  return element === document.documentElement ? { ...described, clues: [...described.clues, "<Html", "<!doctype", "<!DOCTYPE", "<Component {"] } : described;
}

/** @param {string[]} passed The signatures of the menus that have passed on other pages, and are left out. */
probe.audit = async (passed) => {
  const menus = [...document.querySelectorAll("nav, header, footer, aside, ul")].filter((menu) => menu.querySelectorAll("a").length >= MIN_MENU_LINKS);
  const signatures = new Map(menus.map((menu) => [menu, signatureOf(menu)]));
  const exclude = menus.filter((menu) => passed.includes(signatures.get(menu)));
  const options = { runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], resultTypes: ["violations"], iframes: false, elementRef: true, preload: false };
  const results = await window.axe.run(exclude.length > 0 ? { exclude } : document, options);
  const violations = [];
  const failing = [];
  for (const { id, help, impact, nodes } of results.violations) {
    const elements = nodes.map((node) => node.element).filter((element) => element && !isTooling(element));
    failing.push(...elements);
    violations.push({
      id, help, is_critical: impact === "critical", advice: nodes[0].failureSummary ?? "",
      elements: elements.map(describeFailing),
      surroundings: elements.length > 0 ? surroundingsOf(elements[0]) : [],
    });
  }
  const clean = menus.filter((menu) => !exclude.includes(menu) && !failing.some((element) => ancestry(element).includes(menu)));
  return { violations, passed_menus: clean.map((menu) => signatures.get(menu)) };
};
