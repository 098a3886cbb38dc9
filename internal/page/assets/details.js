// The dialog that says what `davit explain` says of one node, pod or group.
import {byId, count, dollars, h, link, reason} from './dom.js';

const lines = (...texts) => texts.filter(Boolean).map((text) => h('p', {}, text));

const part = (title, items, render = (item) => item) =>
  (items?.length ? [h('h3', {}, title), h('ul', {}, items.map((item) => h('li', {}, render(item))))] : []);

const labels = (pod) => h('div', {}, Object.entries(pod.labels ?? {}).map(([key, value]) => h('code', {}, `${key}=${value}`)));

const cost = (c) => `Costs ${dollars(c.dollarsPerHour)}/h${c.estimated ? ' (estimated)' : ''}, of which ${dollars(c.idleDollarsPerHour)}/h is idle`;

const views = {
  node: (v) => [
    lines(`${v.phase}, ${count(v.pods, 'pod')}, ${Math.round(100 * v.fill)}% full`,
      v.group && [`${v.type ?? ''} ${v.instance ?? ''} in ${v.zone ?? 'no known zone'}, of `, link('group', v.group)], v.group && cost(v.cost),
      v.unneededFor && `Unneeded for ${v.unneededFor}`, v.goesIn && `Goes in ${v.goesIn} if nothing changes`),
    part(v.goes ? 'Why it goes' : 'Why it stays', v.reasons, reason),
    part('Pods', v.podList, (pod) => [link('pod', pod.ref), h('span', {class: 'quiet'}, ' ' + pod.requests), labels(pod)]),
  ],
  pod: (v) => [
    reason(v.reason), lines(v.pod.requests && 'Requests ' + v.pod.requests), labels(v.pod),
    part('It keeps its node from being removed', v.blocksScaleDown && [v.blocksScaleDown], reason),
    part('Why each group does not serve it', v.refusals, (r) =>
      [link('group', r.group), r.zone && ` in ${r.zone}`, r.retryIn && ` (tried again in ${r.retryIn})`, ...(r.reasons ?? []).map(reason)]),
  ],
  group: (v) => (!v.managed ? [reason(v.ownership)] : [
    lines(`Size ${v.size}, between ${v.min} and ${v.max}`, `Managed, because ${v.ownership.text}`, cost(v.cost),
      `Launches by ${v.launchPath}`, v.azRebalance && `AZRebalance is ${v.azRebalance}`),
    part('A new node', v.offerings, (o) => `${o.zone} ${o.type}, ${o.market}, $${o.dollarsPerHour.toFixed(3)}/h: ` +
      `${o.allocatable.milliCPU ?? 0}m CPU, ${Math.floor((o.allocatable.memory ?? 0) / 2 ** 20)}Mi, ${o.allocatable.pods ?? 0} pods ` +
      (o.learned ? '(seen on a node)' : '(estimated)')),
    part('What holds it', v.holds, reason), part('Timers', v.timers), part('In flight', v.inFlight), part('Findings', v.findings, reason),
  ]),
};

let asked = 0;

async function open(kind, name) {
  const mine = ++asked;
  let body;
  try {
    const response = await fetch(`api/${kind}?${new URLSearchParams({name})}`);
    body = response.ok ? views[kind](await response.json()) : lines(await response.text());
  } catch (error) {
    body = lines(`davit does not answer: ${error.message}`);
  }
  if (mine !== asked) return;
  byId('details-title').textContent = `${kind}/${name}`;
  byId('details-body').replaceChildren(...body.flat());
  if (!byId('details').open) byId('details').showModal();
  byId('close').focus();
}

document.addEventListener('click', ({target}) => {
  if (target.dataset.kind) open(target.dataset.kind, target.dataset.name);
});
byId('close').addEventListener('click', () => byId('details').close());
