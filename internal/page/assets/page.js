import './details.js';
import {byId, clock, count, dollars, h, link, reason, show, svg} from './dom.js';
import {showNodes} from './nodes.js';

const refreshMillis = 2000;
const maxListed = 200;
let view = null;
let version = '';

function list(id, items, none, render) {
  const rows = items.slice(0, maxListed).map((item) => h('li', {}, render(item)));
  const rest = items.length > maxListed ? `and ${items.length - maxListed} more` : !items.length && none;
  show(byId(id), rest ? [...rows, h('li', {class: 'quiet'}, rest)] : rows);
}

function showChart(points) {
  const [width, height, left, top] = [560, 130, 56, 8];
  const [first, last] = [points[0].at, Math.max(points.at(-1).at, points[0].at) + 30];
  const most = Math.max(...points.map((p) => p.total), 0.01);
  const x = (at) => (left + (width - left) * (at - first) / (last - first)).toFixed(1);
  const y = (value) => (top + (height - top) * (1 - value / most)).toFixed(1);
  const area = (key) => svg('path', {class: key, d: `M${left},${height}${points.map((p) => `H${x(p.at)}V${y(p[key])}`).join('')}H${width}V${height}Z`});
  const text = (tx, ty, anchor, words) => svg('text', {x: tx, y: ty, 'text-anchor': anchor}, words);
  const summary = `From ${dollars(points[0].total)} to ${dollars(points.at(-1).total)} an hour, at most ${dollars(most)}`;
  show(byId('chart'), [
    svg('svg', {viewBox: `0 0 ${width} ${height + 18}`, role: 'img', 'aria-label': summary}, area('total'), area('idle'),
      [0, most / 2, most].map((value) => text(left - 6, +y(value) + 4, 'end', dollars(value))),
      text(left, height + 15, 'start', clock(first * 1000)), text(width, height + 15, 'end', clock(last * 1000))),
    h('p', {class: 'quiet key'}, h('span', {}, h('i', {class: 'total'}), 'requested'), h('span', {}, h('i', {class: 'idle'}), 'idle')),
  ]);
}

const sentence = (kind) => kind.replace(/(?<=.)[A-Z]/g, (letter) => ' ' + letter.toLowerCase());

function render() {
  const {status, nodes, decisions, costs} = view;
  document.querySelector('main').hidden = !status;
  if (!status) return;
  document.title = `davit ${status.cluster}`;
  byId('cluster').textContent = status.cluster;
  byId('where').textContent = [status.region, status.account, `planned at ${clock(status.at)}`].filter(Boolean).join(' · ');
  show(byId('figures'), [
    ['Managed nodes', (nodes.length - status.unmanagedNodes).toLocaleString('en-US')],
    ['Pending pods', status.pending.reduce((sum, p) => sum + p.count, 0).toLocaleString('en-US')],
    ['In flight', String(status.inFlight.length)],
    [status.cost.estimated ? 'Cost (estimated)' : 'Cost', dollars(status.cost.dollarsPerHour) + '/h'],
    ['Idle', dollars(status.cost.idleDollarsPerHour) + '/h'],
  ].map(([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value))));
  list('findings', status.findings, 'Nothing needs attention.', (f) => [h('b', {class: 'badge ' + f.severity}, f.severity), reason(f)]);
  list('pending', status.pending, 'No pod is waiting.', (p) =>
    h('div', {}, link('pod', p.example), p.count > 1 && ` and ${count(p.count - 1, 'other')}`, reason(p.reason)));
  list('timeline', (decisions ?? []).toReversed(), 'None since this process started.', (d) => [
    h('time', {class: 'quiet', title: d.at}, clock(d.at)),
    h('div', {}, h('b', {class: /Failed|TimedOut|Disputed/.test(d.kind) ? 'fault' : ''}, sentence(d.kind)), ' ' + d.subject,
      d.change && h('span', {class: 'quiet'}, ` ${d.change > 0 ? '+' : '−'}${dollars(Math.abs(d.change))}/h`), reason(d.reason)),
  ]);
  showChart(costs);
  showNodes(view);
}

function standing() {
  if (!view.status) return 'This replica has made no plan: it is starting, or another holds the Lease.';
  const pauses = (view.status.pauses ?? []).map((p) =>
    `${p.all ? 'All scaling' : 'Scale-down'}${p.group ? ' of ' + p.group : ''} is paused${p.until ? ' until ' + new Date(p.until).toLocaleString() : ''}.`);
  return [view.dryRun && 'Dry run: davit changes nothing.', ...pauses].filter(Boolean).join(' ');
}

async function refresh() {
  let notice;
  try {
    const response = await fetch('api/overview', {headers: {'If-None-Match': version}, signal: AbortSignal.timeout(20000)});
    if (response.status !== 304) {
      if (!response.ok) throw new Error(await response.text());
      view = await response.json();
      version = response.headers.get('ETag');
      render();
    }
    notice = standing();
  } catch (error) {
    notice = `davit does not answer (${error.message}), so this may be out of date. Is the port-forward still open?`;
  }
  if (byId('notice').textContent !== notice) byId('notice').textContent = notice;
}

const held = () => byId('hold').ariaPressed === 'true';
byId('hold').addEventListener('click', () => { byId('hold').ariaPressed = String(!held()); });
byId('filter').addEventListener('input', () => showNodes(view));
document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === byId('filter')) return;
  event.preventDefault();
  byId('filter').focus();
});

for (;;) {
  if (!view || !(held() || document.hidden)) await refresh();
  await new Promise((resolve) => setTimeout(resolve, refreshMillis));
}
