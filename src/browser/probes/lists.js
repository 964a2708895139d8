// Finds lists and menus that contradict their own labels: by their order, their links, or what a press does to them.

const RISING = /low(est)?\W+(to\W+)?high|cheapest|price\W*(asc|↑)|lowest price/i;
const FALLING = /high(est)?\W+(to\W+)?low|most expensive|price\W*(desc|↓)|highest price/i;
const MAX_RECORD_LINKS = 50;

/** @param {HTMLInputElement} field */
const takesWords = (field) => field.matches("input:is([type=search], [type=text], :not([type]))");

/**
 * Prices that run against the order that is chosen for them.
 * @param {Element[]} visible
 * @returns {Symptom[]}
 */
function wrongOrder(visible) {
  const chosenIn = (select) => select.selectedOptions[0]?.text ?? "";
  const select = visible.find((each) => each.localName === "select" && [RISING, FALLING].some((words) => words.test(chosenIn(each))));
  // A form's choice counts only once the form is sent.
  if (!select || select.form?.querySelector("button, [type=submit]")) return [];
  const prices = visible.filter((each) => isInRow(each) && !each.matches("option") && ownText(each).length < 20).flatMap((each) => amountsIn(ownText(each)));
  const sign = RISING.test(chosenIn(select)) ? 1 : -1;
  const steps = prices.slice(1).map((price, index) => sign * (price - prices[index]));
  if (steps.some((step) => step > 0) || steps.filter((step) => step < 0).length < 3) return [];
  const element = describe(select);
  const text = `with “${chosenIn(select)}” chosen, the prices run from ${prices[0] / 100} to ${prices.at(-1) / 100}`;
  return [contradiction("The list is sorted the wrong way", text, { ...element, clues: [chosenIn(select), ...element.clues] })];
}

/**
 * Two entries of a menu with one address, where each of the others has its own, and that address is named after one of them.
 * @param {Element[]} visible
 * @returns {Symptom[]}
 */
function twinLinks(visible) {
  const links = visible.filter((each) => each.matches(`:is(nav, header, [role=navigation]) ${REAL_LINKS}`) && each.origin === location.origin && textOf(each));
  const nameOf = (link) => textOf(link).toLowerCase().replace(/\W/g, "");
  const addressOf = (link) => (link.pathname + link.hash).toLowerCase().replace(/\.html?$/, "").split(/[/#]/).findLast(Boolean)?.replace(/\W/g, "") ?? "";
  const found = [];
  for (const menu of Map.groupBy(links, (link) => link.closest("ul, ol") ?? link.parentElement).values()) {
    const groups = [...Map.groupBy(menu, (link) => link.href).values()];
    const [pair, ...others] = groups.filter((group) => group.length > 1);
    const right = pair?.find((link) => nameOf(link) === addressOf(link));
    const wrong = pair?.find((link) => link !== right);
    if (!right || pair.length > 2 || others.length > 0 || placeOf(right) !== placeOf(wrong) || nameOf(wrong).includes(nameOf(right))) continue;
    // “Get started” and a site's own name rightly lead where another entry does.
    if (wrong === menu[0] || /button|btn|cta|brand|logo/i.test(kindOf(wrong)) || /\s/.test(textOf(wrong))) continue;
    const element = describe(wrong);
    found.push(contradiction(`${element.name} leads to the wrong page`, `it leads to ${wrong.pathname}${wrong.hash}, as “${textOf(right)}” beside it does`, element));
  }
  return found;
}

/**
 * The links that have a record's id, each with the heading of its row.
 * @param {HTMLAnchorElement[]} links
 */
function recordLinks(links) {
  const HEADINGS = "h2, h3, h4, h5";
  return links.filter((link) => /\/\d+\/?$/.test(link.href) && !/edit|delete|page|user|categor|tag/i.test(link.href)).slice(0, MAX_RECORD_LINKS).flatMap((link) => {
    const row = ancestry(link).slice(0, 4).find((each) => each.matches(HEADINGS) || each.querySelector(HEADINGS));
    const headings = row?.matches(HEADINGS) ? [row] : row?.querySelectorAll(HEADINGS) ?? [];
    const isSoleTarget = row && [...row.querySelectorAll("a[href]")].every((other) => !/\d\/?$/.test(other.href) || other.href.startsWith(link.href));
    return headings.length === 1 && isSoleTarget && /\p{L}{4}/u.test(textOf(headings[0])) ? [[link.href, textOf(headings[0])]] : [];
  });
}

/** The entries of lists that hold what is typed into forms. */
const sampleRows = () => elementsIn(document).filter((each) => ownText(each) === "Test" && isVisible(each) && !each.closest("option, [role=status], [role=alert]"));

/**
 * One press must add one entry to a list.
 * @param {Element} control
 */
function watchAdding(control) {
  const typed = fieldsFor(control, openFields()).filter((field) => filled.has(field) && field.value === "Test");
  if (!ADDING.test(labelOf(control)) || typed.length !== 1 || sampleRows().length > 0) return () => {};
  return () => {
    const [first, second] = sampleRows();
    const rowOf = (entry, other) => ancestry(entry).findLast((each) => !each.contains(other));
    const [one, other] = second ? [rowOf(first, second), rowOf(second, first)] : [];
    if (!one || !other || !isInRow(first.firstElementChild ?? first) && !one.matches("li, tr")) return;
    if (one.localName === other.localName && textOf(one) === textOf(other) && placeOf(first) === placeOf(second)) {
      witnessed.push(contradiction(`${describe(control).name} adds its record twice`, "one press adds two rows that are the same", describe(control)));
    }
  };
}

/**
 * A field with no button and no key that could use what is typed.
 * @param {HTMLInputElement} field
 */
function isFilter(field) {
  const KEYS = ["keydown", "keyup", "keypress"];
  if (!takesWords(field) || field.value || field.matches("[role=combobox], [list]") || dialogOf(field) || listens(field, [...KEYS, "blur"])) return false;
  const isLive = listens(field, ["input", "change"]);
  if (field.form) return isLive && !listens(field.form, ["submit"]) && !field.form.matches("[action], :has(button, [type=submit], a)");
  const hasButtonBeside = ancestry(field).slice(1, 3).some((group) => textOf(group).length < 60 && group.querySelector(`${CONTROLS}, a`));
  const hasSearchButton = controls().some((control) => /search|find|filter|apply|^go\b/i.test(`${labelOf(control)} ${namesOf(control)}`));
  return isSearch(field) && (isLive || !isHeard(field, KEYS)) && !hasButtonBeside && !hasSearchButton;
}

/**
 * @param {HTMLInputElement} field
 * @returns {Promise<Symptom[]>}
 */
async function checkFilter(field) {
  const isBelow = (each) => field.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING;
  const rows = withMemos(() => elementsIn(document).filter((each) => ownText(each) && isVisible(each) && isBelow(each) && (ownText(each) === "Test" || (isSearch(field) && isInRow(each) && !each.closest(FRAME)))));
  if (rows.length === 0) return [];
  const look = () => state.outputs + contentBeside([field]);
  const before = look();
  const hasChanged = () => look() !== before;
  setValue(field, "zqxj");
  await probe.quiet();
  const isIgnored = field.value === "zqxj" && !hasChanged() && !(await comesTrue(hasChanged, hasTimerWithin(5000) ? 5000 : 500));
  setValue(field, "");
  await probe.quiet();
  const element = describe(field);
  return isIgnored ? [contradiction(`${element.name} filters nothing`, `“${ownText(rows[0]).slice(0, 40)}” is still listed after “zqxj” is typed, and nothing is sent`, element)] : [];
}
