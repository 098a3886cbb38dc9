// The nodes, as one tile each. Tiles are kept between updates, and each zone is one stop for the Tab key.
import {byId, count, dollars, h, link, show} from './dom.js';

let tiles = new Map();
let frames = new Map();

const stateOf = (node) => (node.unneeded && node.phase === 'ready' ? 'unneeded' : node.phase);

// place puts children in order with as few moves as it can, since a moved element loses the focus.
function place(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

function tileOf(node) {
  const tile = tiles.get(node.name) ?? h('button', {'data-kind': 'node', 'data-name': node.name, tabindex: -1});
  const label = `${node.name}: ${stateOf(node)}, ${node.percent}% full`;
  if (tile.title !== label) {
    tile.title = label;
    tile.className = 'tile ' + stateOf(node);
    tile.style.setProperty('--fill', node.percent + '%');
  }
  return tile;
}

function describe(group) {
  if (!group.name) return [h('h3', {}, 'Not managed by davit')];
  const facts = group.managed
    ? [group.type, `size ${group.size} (${group.min} to ${group.max})`, dollars(group.cost.dollarsPerHour) + '/h']
    : ['left alone'];
  return [h('h3', {}, link('group', group.name)), h('span', {class: 'quiet'}, facts.filter(Boolean).join(' · '))];
}

export function showNodes({status, nodes}) {
  const words = byId('filter').value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (text) => words.every((word) => text.toLowerCase().includes(word));
  const byGroup = Map.groupBy(nodes.filter((n) => matches(`${n.name} ${n.group} ${n.zone} ${stateOf(n)}`)), (n) => n.group);
  const [keptTiles, keptFrames] = [new Map(), new Map()];
  const frame = (key, make) => keptFrames.set(key, frames.get(key) ?? make()).get(key);

  function zoneRow(group, zone, members) {
    const name = zone || 'no zone';
    const row = frame(`${group.name}\n${zone}`, () =>
      h('div', {class: 'zone'}, h('span', {class: 'quiet'}), h('div', {class: 'tiles', role: 'toolbar', 'aria-label': `${group.name} ${name}`})));
    row.firstChild.textContent = `${name} · ${members.length}`;
    const own = members.map((n) => keptTiles.set(n.name, tileOf(n)).get(n.name));
    place(row.lastChild, own);
    if (own.length && !own.some((tile) => tile.tabIndex === 0)) own[0].tabIndex = 0;
    return row;
  }

  const shown = [...status.groups, {name: ''}].filter((g) => byGroup.has(g.name) || (g.name && matches(g.name)));
  place(byId('groups'), shown.map((group) => {
    const section = frame(group.name, () => h('div', {class: 'group'}, h('div', {class: 'bar'}), h('div')));
    const byZone = Map.groupBy(byGroup.get(group.name) ?? [], (n) => n.zone);
    const zones = new Set([...byZone.keys(), ...(words.length || !byZone.size ? [] : Object.keys(group.zones ?? {}))]);
    show(section.firstChild, describe(group));
    place(section.lastChild, [...zones].sort().map((zone) => zoneRow(group, zone, byZone.get(zone) ?? [])));
    return section;
  }));
  [tiles, frames] = [keptTiles, keptFrames];
  byId('groups').classList.toggle('dense', tiles.size > 400);
  const key = (state) => h('span', {}, h('i', {class: 'tile ' + state}), state);
  show(byId('legend'), words.length
    ? [h('span', {}, `Showing ${tiles.size} of ${count(nodes.length, 'node')}`)]
    : [...['ready', 'starting', 'unneeded', 'leaving', 'unready'].map(key), h('span', {}, 'Shading is what pods request.')]);
}

byId('groups').addEventListener('keydown', (event) => {
  const row = event.target.closest('.tiles');
  if (!row || event.altKey || event.ctrlKey || event.metaKey) return;
  const all = [...row.children];
  const at = all.indexOf(event.target);
  const wrap = all.findIndex((tile) => tile.offsetTop > all[0].offsetTop);
  const width = wrap < 0 ? all.length : wrap;
  const to = {ArrowLeft: at - 1, ArrowRight: at + 1, ArrowUp: at - width, ArrowDown: at + width, Home: 0, End: all.length - 1}[event.key];
  if (to === undefined) return;
  event.preventDefault();
  all[to]?.focus();
});

byId('groups').addEventListener('focusin', ({target}) => {
  for (const tile of target.closest('.tiles')?.querySelectorAll('[tabindex="0"]') ?? []) tile.tabIndex = -1;
  target.tabIndex = 0;
});
