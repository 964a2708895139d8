// Fills in the fields that belong to a control, with values that a form is likely to take.

const FIELDS = "input:not([type=hidden], [type=button], [type=submit], [type=reset], [type=image]), textarea, select";
const TEXT_FIELDS = "textarea, input:is(:not([type]), [type=text], [type=email], [type=password], [type=tel], [type=url], [type=number])";
/** The fields that were typed into. @type {WeakSet<Element>} */
const filled = new WeakSet();
const LONG_SAMPLE = "Test text that is long enough for a form.";
const BY_TYPE = { url: "https://example.com", tel: "5550100123", time: "12:00", color: "#336699" };
/** For text fields, by what they are called. */
const BY_NAME = [
  [/\b(url|website|link)\b/, "https://example.com"],
  [/phone|mobile|\btel\b/, "5550100123"],
  [/zip|postal|postcode/, "12345"],
  [/card.?number|\bcc.?num/, "4242424242424242"],
  [/cvc|cvv/, "123"],
  [/expir|mm.?yy/, "12/39"],
  [/\byear\b/, "2020"],
  [/\b(age|height|weight)\b/, "30"],
  [/amount|price|cost|quantity|qty|\bcount\b|number|total|\brate\b|bill|\btip\b|percent|budget|salary|minutes|hours|celsius|fahrenheit|numeric|decimal/, "2"],
];
/** Tried in turn on a field whose pattern refuses the first choice. */
const FALLBACKS = ["Test", "test", "TEST", "2", "123", "1234", "12345", "123456", "5550100123", "555-010-0123", "ABC123"];
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/** @typedef {{username: string, email: string, password: string}} Account */

/** @param {HTMLInputElement} field */
const hintsOf = (field) =>
  [field.name, field.id, field.autocomplete, field.inputMode, labelOf(field)].join(" ").replace(/([a-z])([A-Z])/g, "$1 $2").replaceAll("_", " ").toLowerCase();
/** @param {HTMLInputElement} field */
const isSearch = (field) => field.type === "search" || /search|filter/.test(`${hintsOf(field)} ${field.placeholder}`.toLowerCase());

/**
 * Through the prototype, since frameworks shadow `value` to tell their own writes from a person's.
 * @param {HTMLInputElement} field
 * @param {string} value
 */
function setValue(field, value) {
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, value);
  announce(field);
}

/** @param {HTMLInputElement} field */
function announce(field) {
  for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

/**
 * Those of its form, or else the nearest ones. A search field is left alone, as text in it hides the rest of the page.
 * @param {Element} control
 * @param {HTMLInputElement[]} fields
 */
function fieldsFor(control, fields) {
  const around = ancestry(control);
  const form = control.form ?? around.find((each) => each.localName === "form");
  // A profile's form changes the password only if one is typed.
  const isOptional = (field) => field.type === "password" && !field.required && SAVING.test(labelOf(control)) && form.querySelectorAll("[type=password]").length === 1;
  if (form) return fields.filter((field) => (field.form === form || ancestry(field).includes(form)) && !isOptional(field));
  const wantsSearch = /search|find|filter|^go$/i.test(labelOf(control));
  const loose = fields.filter((field) => !field.form && (wantsSearch || !isSearch(field)));
  // A dialog's buttons have nothing to do with the fields behind it.
  const limit = around.find((each) => each.matches("dialog, [role=dialog], nav, li, tr")) ?? around.at(-1);
  for (const group of around.slice(1, around.indexOf(limit) + 1)) {
    const inside = loose.filter((field) => field !== control && ancestry(field).includes(group));
    if (inside.length > 0) return inside;
  }
  return [];
}

const openFields = () => all(FIELDS).filter((field) => isShown(field) && !field.matches(":disabled, [readonly]"));

/**
 * @param {HTMLInputElement} field
 * @param {Account} account
 * @param {boolean} isForAccount
 */
function sampleFor(field, account, isForAccount) {
  const hints = hintsOf(field);
  if (field.type === "password") return account.password;
  if (field.type === "email" || (/mail/.test(hints) && !/user.?name/.test(hints))) return account.email;
  if (/user|login|handle|nick/.test(hints) || (isForAccount && field.type === "text" && !/phone|zip|postal/.test(hints))) return account.username;
  if (field.type === "number") return field.min > 2 || field.max === "1" ? field.min || "1" : /year/.test(hints) ? "2020" : "2";
  // An end must come after its start, and a birthday must be past.
  const days = /birth|dob/.test(hints) ? -10000 : /\b(end|to|until|out|return)\b|checkout/.test(hints) ? 9 : 7;
  const moment = new Date(Date.now() + days * 86400000).toISOString();
  const dates = { date: moment.slice(0, 10), month: moment.slice(0, 7), week: `${moment.slice(0, 4)}-W30`, "datetime-local": `${moment.slice(0, 10)}T12:00` };
  if (field.localName === "textarea") return LONG_SAMPLE.padEnd(field.minLength, "t");
  // A budget's name is no amount.
  const isName = /\b(name|title)\b/.test(labelOf(field).toLowerCase()) && !/numeric|decimal/.test(hints);
  const named = /\bdate\b/.test(hints) ? dates.date : BY_NAME.find(([words, value]) => words.test(hints) && !(isName && value === "2"))?.[1];
  const shownNumber = /^\d+(\.\d+)?$/.test(field.placeholder) ? "2" : undefined;
  return dates[field.type] ?? BY_TYPE[field.type] ?? named ?? shownNumber ?? "Test".padEnd(field.minLength, "t");
}

/** @param {HTMLInputElement} field */
function attachFile(field) {
  const files = new DataTransfer();
  const isImage = !field.accept || /image|png/.test(field.accept);
  const extension = field.accept.match(/\.\w+/)?.[0] ?? ".txt";
  const bytes = Uint8Array.from(atob(PIXEL), (letter) => letter.charCodeAt(0));
  files.items.add(isImage ? new File([bytes], "test.png", { type: "image/png" }) : new File(["Test\n"], `test${extension}`));
  field.files = files.files;
  announce(field);
}

/**
 * @param {HTMLInputElement[]} fields
 * @param {Account} account
 */
async function fill(fields, account) {
  const isForAccount = fields.some((field) => field.type === "password");
  for (const field of fields) {
    if (field.matches("[type=checkbox], [type=radio]")) {
      const isWanted = field.required ? !field.validity.valid : !field.checked && /agree|terms|accept|consent/.test(hintsOf(field));
      if (isWanted) field.click();
    } else if (field.type === "file") {
      if (field.required && field.files.length === 0) attachFile(field);
    } else if (field.value && field.validity.valid && field.type !== "password") {
      continue;
    } else if (field.options) {
      setValue(field, [...field.options].find((option) => option.value && !option.disabled)?.value ?? "");
    } else {
      filled.add(field);
      const sample = sampleFor(field, account, isForAccount);
      const others = field.type === "password" ? [] : [field.min, field.max, field.placeholder.replace(/^e\.?g\.?,? */i, ""), ...FALLBACKS];
      for (const value of [field.maxLength > 0 ? sample.slice(0, field.maxLength) : sample, ...others.filter(Boolean)]) {
        setValue(field, value);
        if (field.validity.valid && field.value) break;
      }
    }
    // A framework may build the next change on the state that this one leaves.
    await Promise.resolve();
  }
}
