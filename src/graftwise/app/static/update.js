// Bring a part of the page up to date in place, so that focus, scrolling and typing are kept.

const keyOf = (node) => `${node.nodeName}#${node.id ?? ""}`;
const isTyping = (node) => node === document.activeElement && node.dataset.typing !== undefined;

export function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep") || isTyping(old)) return;
  // Read first: the options of a list are moved out of `fresh` below.
  const { value, checked } = fresh;
  updateAttributes(old, fresh);
  updateChildren(old, fresh);
  if (old.matches("input:not([type=file]), select, textarea")) {
    if (old.value !== value) old.value = value;
    if (checked !== undefined) old.checked = checked;
  }
}

function updateAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

function updateChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  const ids = new Set(wanted.map((node) => node.id));
  let place = old.firstChild;
  const drop = () => {
    const gone = place;
    place = place.nextSibling;
    gone.remove();
  };
  for (const node of wanted) {
    // Moving a node would take the focus from it, so those before it are removed instead.
    const same = node.id && old.querySelector(`:scope > #${CSS.escape(node.id)}`);
    while (place && (same ? place !== same : place.id && !ids.has(place.id))) drop();
    if (place && keyOf(place) === keyOf(node)) {
      update(place, node);
      place = place.nextSibling;
    } else {
      old.insertBefore(node, place);
    }
  }
  while (place) drop();
}

export const parse = (html) => new DOMParser().parseFromString(html, "text/html");
