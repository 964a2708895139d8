// Finds numbers that contradict the page, or the press that has changed them.

const MONEY = /[$€£₹₱¥]\s?(\d[\d,]*(?:\.\d\d)?)(?![\d.,])|(?<![\d.,])(\d[\d,]*(?:\.\d\d)?)\s?[$€£₹]/g;
const POSITION = /\b(?:page|step|question|slide) (\d+) ?(?:of|\/) ?(\d+)\b(?![.,/]\d)/i;
const CART = /cart|basket|\bbag\b|checkout/i;
const TOTAL = /^(?:(?:sub|grand|cart|order)[ -]?)?total\b/i;
const WRONG_TOTAL = "The total does not match the cart";
/** These may rightly make a total differ from the sum of its rows. */
const SURCHARGE = /tax|vat|ship|deliver|fee|discount|coupon|promo|sav(e|ing)|free|offer|member|\boff\b|%/i;

/**
 * @param {string} title
 * @param {string} text
 * @param {ReturnType<typeof describe>} element
 * @returns {Symptom}
 */
const contradiction = (title, text, element) => ({ kind: "contradiction", title, text, element });

/** In cents. @param {string} text */
const amountsIn = (text) => [...text.matchAll(MONEY)].map(([, after, before]) => Math.round((after ?? before).replaceAll(",", "") * 100));

/** @param {Element} element */
const textOf = (element) => (element.innerText ?? "").trim().replace(/\s+/g, " ");

/** The smallest element around `label` that has an amount. @param {Element} label */
const totalBeside = (label) => ancestry(label).slice(0, 3).find((each) => amountsIn(textOf(each)).length === 1 && textOf(each).length < 60);

/** @param {Element} total */
const describeTotal = (total) => describeHolder(total, textOf(total).match(MONEY)[0]);

/** @param {Element[]} visible */
const totalsIn = (visible) => visible.filter((each) => TOTAL.test(ownText(each)) && !/item|quantity|count/i.test(ownText(each))).map(totalBeside).filter(Boolean);

/** The whole numbers that stand alone in it, such as a quantity. @param {Element} row */
const countsIn = (row) =>
  [...row.querySelectorAll("*")].flatMap((each) => (each.matches("input, select") ? each.value : ownText(each)).match(/^(?:[x×]|qty:?|quantity:?)? ?(-?\d{1,3}) ?[x×]?$/i)?.[1] ?? []).map(Number);

/**
 * A cart whose total is no sum of its rows, with or without their quantities.
 * @param {Element} total
 * @returns {Symptom | undefined}
 */
function wrongTotal(total) {
  const [shown] = amountsIn(textOf(total));
  const cart = ancestry(total).find((each) => amountsIn(textOf(each)).some((amount) => amount !== shown));
  if (!cart || cart.matches("html, body") || SURCHARGE.test(textOf(cart))) return undefined;
  if (!CART.test(location.pathname + location.hash + kindOf(cart) + cart.querySelector("h1, h2, h3")?.textContent)) return undefined;
  const isPriced = (each) => isVisible(each) && !each.contains(total) && amountsIn(textOf(each)).length > 0 && !TOTAL.test(textOf(each));
  const outermost = (element) => [...element.children].filter((child) => child !== total).flatMap((child) => (child.contains(total) ? outermost(child) : isPriced(child) ? [child] : []));
  let rows = outermost(cart);
  while (rows.length === 1) rows = outermost(rows[0]);
  if (rows.length < 2 || rows.some((row) => kindOf(row).split("#")[0] !== kindOf(rows[0]).split("#")[0] || !/\p{L}{3}/u.test(textOf(row)) || amountsIn(textOf(row)).length > 2)) return undefined;
  // Rows may be ticked to count, or be goods on offer.
  if (rows.some((row) => row.querySelector("[type=checkbox], [type=radio]") || /\b(add|buy)\b/i.test(textOf(row)))) return undefined;
  const countOf = (row) => countsIn(row)[0] ?? Number(textOf(row).match(/[x×] ?(\d+)|(\d+) ?[x×]/)?.slice(1).join("") ?? 1);
  const lines = rows.map((row) => ({ first: amountsIn(textOf(row))[0], last: amountsIn(textOf(row)).at(-1), count: countOf(row) }));
  // A lone amount may be that of one piece or of all.
  const hasLineTotals = lines.every(({ first, last, count }) => first * count === last);
  const readings = hasLineTotals ? [({ last }) => last] : ["first", "last"].flatMap((place) => [(line) => line[place], (line) => line[place] * line.count]);
  const sums = readings.map((reading) => lines.reduce((sum, line) => sum + reading(line), 0));
  // A row may leave its quantity unsaid, and a total may be rounded.
  if (sums.some((sum) => Math.abs(sum - shown) <= 100) || (shown > Math.max(...sums) && rows.some((row) => countsIn(row).length !== 1))) return undefined;
  return contradiction(WRONG_TOTAL, `it says “${textOf(total)}”, which is not the sum of its ${rows.length} rows`, describeTotal(total));
}

/**
 * React draws the 0 of `list.length && <List />`.
 * @param {Element} element
 */
function hasStrayZero(element) {
  const { children } = reactProps(element);
  const isBlock = (child) => getComputedStyle(child).display !== "inline" && child.textContent.trim();
  return Array.isArray(children) && children.includes(0) && ownText(element) === "0" && !element.closest("button") && [...element.children].some(isBlock) && !element.querySelector(":scope > button");
}

/**
 * @param {Element[]} visible
 * @returns {Symptom[]}
 */
function wrongFigures(visible) {
  const found = totalsIn(visible).slice(0, 3).flatMap((total) => wrongTotal(total) ?? []);
  for (const element of visible) {
    const text = ownText(element);
    if (!/\d/.test(text) || element.closest(QUOTING)) continue;
    const [phrase, place, count] = (text.length < 40 && text.match(POSITION)) || [];
    if (phrase && (Number(place) > Number(count) || (place === "0" && count !== "0" && /page|question/i.test(phrase)))) {
      found.push({ kind: "nonsense", text: phrase, context: phrase, element: describeHolder(element, phrase) });
    } else if (text === "0" && hasStrayZero(element)) {
      const holder = describeHolder(element, "0");
      found.push({ kind: "stray_zero", text, element: { ...holder, clues: [".length &&", ...holder.clues] } });
    } else if (/^(0\.|#0|step 0:?)$/i.test(text) && /\p{L}{3}/u.test(textOf(element.parentElement).replace(text, "")) && /step|rank|index|position/i.test(kindOf(element) + text)) {
      found.push({ ...contradiction("A list is numbered from 0", `its first entry is “${textOf(element.parentElement).slice(0, 40)}”`, describeHolder(element, text)), context: `>${text}<` });
    }
  }
  return found;
}

/**
 * “+” and “−” must move their number the way that they say, and a cart's total with it.
 * @param {Element} control
 */
function watchStepper(control) {
  const sign = { "+": 1, "-": -1, "−": -1, "–": -1 }[control.innerText?.trim()];
  const holder = sign && ancestry(control).slice(1, 3).find((each) => countsIn(each).length > 0);
  if (!holder || countsIn(holder).length > 1) return () => {};
  const [before] = countsIn(holder);
  const row = ancestry(holder).slice(0, 4).find((each) => amountsIn(textOf(each)).length > 0);
  const totals = () => totalsIn(elementsIn(document).filter(isVisible)).map(textOf);
  const totalsBefore = totals();
  const { sends } = state;
  // The page may draw the row anew.
  const likenessOf = (element) => spotOf(element) + textOf(element).replace(/[\d.,-]/g, "");
  const likeness = likenessOf(holder);
  const isInCart = row && CART.test(location.href + ancestry(row).map(kindOf) + document.querySelector("h1")?.textContent);
  const isFree = row && (amountsIn(textOf(row)).includes(0) || row.querySelector("[type=checkbox]") || /\badd\b/i.test(textOf(row)));
  const element = describe(control);
  return async () => {
    const drawn = holder.isConnected ? holder : all(holder.localName).find((each) => likenessOf(each) === likeness);
    const [after] = drawn ? countsIn(drawn) : [];
    if (after === before - sign) {
      witnessed.push(contradiction(`${element.name} counts the wrong way`, `pressing it turns ${before} into ${after}`, element));
    } else if (after === before + sign && isInCart && !isFree && totalsBefore.length > 0) {
      const waitsForAPress = controls().some((other) => /update|apply|recalc/i.test(labelOf(other)));
      const isFollowed = () => `${totals()}` !== `${totalsBefore}`;
      const hasOffer = /\bfree\b(?! (ship|deliver|return))|\d for \d/i.test(document.body.innerText);
      if (waitsForAPress || hasOffer || (await comesTrue(isFollowed, state.sends === sends ? 1000 : 3000))) return;
      const [total] = totalsIn(elementsIn(document).filter(isVisible));
      witnessed.push(contradiction(WRONG_TOTAL, `a quantity went from ${before} to ${after}, and it still says “${totalsBefore[0]}”`, describeTotal(total)));
    }
  };
}
