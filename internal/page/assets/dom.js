// Everything that the server says becomes text nodes here, so that no name or message can become markup.

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

// show replaces an element's children only if they differ, and keeps the focus on the link that had it.
export function show(element, children) {
  if (children.length === element.childNodes.length && children.every((child, i) => child.isEqualNode(element.childNodes[i]))) return;
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.name;
  element.replaceChildren(...children);
  if (focused) [...element.querySelectorAll('button')].find((b) => b.dataset.name === focused)?.focus({preventScroll: true});
}

// link opens the details of a node, pod or group.
export const link = (kind, name) => h('button', {class: 'link', 'data-kind': kind, 'data-name': name}, name);

export const reason = (r) => h('div', {}, r.text, r.remedy && h('div', {class: 'remedy'}, r.remedy));

export const dollars = (n) => '$' + n.toLocaleString('en-US', {minimumFractionDigits: 2, maximumFractionDigits: 2});

export const count = (n, noun) => `${n.toLocaleString('en-US')} ${noun}${n === 1 ? '' : 's'}`;

export const clock = (at) => new Date(at).toLocaleTimeString('en-GB');
