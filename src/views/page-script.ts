const REFRESH_MS = 5000;
/** Just short of two refreshes. A cluster with dead nodes takes 4 s to answer, and that must not count. */
const STALE_MS = 2 * REFRESH_MS - 500;
const TICK_MS = 250;
const GIVE_UP_MS = 15_000;
const COPIED_MS = 1500;

/** Runs in the browser. The server draws everything; this fetches the page again, swaps it in, shows a cell's details and copies commands. */
export const PAGE_SCRIPT = `
// Behind a proxy's prefix, relative links hold only if the node's page ends in a slash and the others do not.
const path = location.pathname.replace(/\\/+$/, '') + (document.body.dataset.page === 'node' ? '/' : '');
history.replaceState(null, '', location.origin + path + location.search + location.hash);

const byId = (id) => document.getElementById(id);
const badgeOf = (page) => page.querySelector('h1 .badge');
const describe = (page) => ({ page, at: Date.now(), title: page.title, status: badgeOf(page).textContent });

let shown = describe(document);
let waiting; // A newer page that has not been swapped in yet.
let request;
let askedAt = Date.now();
let failure = '';
let pressed = false;
let copiedAt = 0;
let isTouch = false;
let tipFor; // The id of the cell whose details are shown.

async function load(search) {
  request?.abort();
  const own = (request = new AbortController());
  const deadline = setTimeout(() => own.abort(new Error('no answer')), ${GIVE_UP_MS});
  askedAt = Date.now();
  try {
    const options = { headers: { accept: 'text/html' }, cache: 'no-store', signal: own.signal };
    const response = await fetch(location.origin + path + search, options);
    const page = new DOMParser().parseFromString(await response.text(), 'text/html');
    // The page of a silent node comes with an error status, and is news all the same.
    if (!page.querySelector('main#pathprobe')) {
      throw new Error(response.ok ? 'the answer is not from pathprobe' : 'HTTP ' + response.status);
    }
    if (request === own) [waiting, failure] = [describe(page), ''];
  } catch (error) {
    if (request === own) failure = error.message;
  }
  clearTimeout(deadline);
  if (request === own) request = null;
}

// What the reader is looking at, with its place in the window: first what is under the pointer, then from the top.
function landmarks() {
  // At the top the header stays in view, unless a command is about to be copied.
  if (scrollY === 0 && !document.querySelector('.command:hover')) return [];
  const pointedAt = [...document.querySelectorAll('main [id]:hover')].reverse();
  return [...pointedAt, ...document.querySelectorAll('main [id]')]
    .map((element) => ({ id: element.id, box: element.getBoundingClientRect() }))
    .filter(({ box }) => box.height > 0 && box.bottom > 0 && box.top < innerHeight)
    .sort((a, b) => Number(a.box.top < 0) - Number(b.box.top < 0));
}

function swap() {
  const { page } = (shown = waiting);
  waiting = null;
  for (const old of document.querySelectorAll('details[id]')) page.getElementById(old.id)?.toggleAttribute('open', old.open);
  const focusable = (holder) => [holder, ...holder.querySelectorAll('summary, a, button')];
  const holder = document.activeElement?.closest('main [id]');
  const focusAt = holder && focusable(holder).indexOf(document.activeElement);
  const scrolled = [...document.querySelectorAll('.scroll')].map((box) => box.scrollLeft);
  const marks = landmarks();
  // A page that became shorter would otherwise be scrolled back by the browser.
  const reach = (top) => { document.body.style.minHeight = top + innerHeight + 'px'; };
  reach(scrollY);

  document.querySelector('main').replaceWith(page.querySelector('main'));

  document.querySelectorAll('.scroll').forEach((box, index) => { box.scrollLeft = scrolled[index] ?? 0; });
  const mark = marks.find(({ id }) => byId(id));
  const moved = mark ? byId(mark.id).getBoundingClientRect().top - mark.box.top : 0;
  if (moved !== 0) {
    reach(scrollY + moved);
    scrollBy(0, moved);
  }
  if (holder && byId(holder.id)) focusable(byId(holder.id))[focusAt]?.focus({ preventScroll: true });
  showTip(byId(tipFor));
}

function showTip(cell) {
  const tip = byId('tip');
  tipFor = cell?.id;
  tip.hidden = !cell;
  if (!cell) return;
  const href = cell.closest('a')?.getAttribute('href');
  tip.firstChild.textContent = cell.getAttribute('aria-label');
  Object.assign(tip.lastChild, { href, hidden: !href || !isTouch });
  const box = cell.getBoundingClientRect();
  const left = Math.min(box.left + (box.width - tip.offsetWidth) / 2, document.body.clientWidth - tip.offsetWidth - 8);
  const top = box.top > tip.offsetHeight + 12 ? box.top - tip.offsetHeight - 6 : box.bottom + 6;
  Object.assign(tip.style, { left: Math.max(8, left) + 'px', top: scrollY + top + 'px' });
}

function ageWords(ms) {
  const seconds = Math.round(ms / 1000);
  if (seconds < 120) return seconds + ' s';
  const minutes = Math.floor(seconds / 60);
  return minutes < 120 ? minutes + ' min' : Math.floor(minutes / 60) + ' h ' + (minutes % 60) + ' min';
}

function whyStale() {
  if (failure) return 'The refresh failed (' + failure + '); still trying.';
  if (waiting) return 'Paused while text is selected.' + (waiting.status === shown.status ? '' : ' The status is now ' + waiting.status + '.');
  return document.hidden ? 'Paused in the background.' : 'The agent has not answered; still trying.';
}

// Nothing here changes the layout: the notice floats, and the badge has a fixed width.
function showAge() {
  const write = (element, words) => { if (element.textContent !== words) element.textContent = words; };
  const age = Date.now() - shown.at;
  const stale = failure !== '' || age > ${STALE_MS};
  document.body.classList.toggle('stale', stale);
  write(badgeOf(document), stale ? 'stale' : shown.status);
  write(document.querySelector('title'), stale ? shown.title.replace(/^[^:]*/, 'stale for ' + ageWords(age)) : shown.title);
  byId('trouble').hidden = !stale;
  write(byId('why'), stale ? whyStale() : '');
  write(byId('age'), stale ? 'This page is ' + ageWords(age) + ' old, from ' + new Date(shown.at).toISOString().slice(11, 19) + ' UTC.' : '');
}

function tick() {
  const now = Date.now();
  if (!request && !document.hidden && Math.abs(now - askedAt) >= ${REFRESH_MS}) load(location.search).then(tick);
  const inUse = pressed || String(getSelection()) !== '' || Math.abs(now - copiedAt) < ${COPIED_MS};
  if (waiting && !inUse) swap();
  showAge();
}
setInterval(tick, ${TICK_MS});

// The link was written before any choice that is still loading, so only its own parameter is taken from it.
async function choose(link) {
  const group = link.parentElement;
  const query = new URLSearchParams(location.search);
  query.set(group.dataset.parameter, new URLSearchParams(link.search).get(group.dataset.parameter));
  history.replaceState(null, '', location.origin + path + '?' + query);
  group.querySelector('[aria-current]')?.removeAttribute('aria-current');
  link.setAttribute('aria-current', 'true');
  waiting = null;
  await load(location.search);
  if (waiting) swap();
  showAge();
}

// A page on plain http has no navigator.clipboard, but may answer a copy event.
function copyByEvent(text) {
  let copied = false;
  const supply = (event) => {
    event.clipboardData.setData('text/plain', text);
    event.preventDefault();
    copied = true;
  };
  document.addEventListener('copy', supply);
  document.execCommand('copy');
  document.removeEventListener('copy', supply);
  return copied;
}

async function copy(button) {
  const code = button.parentElement.querySelector('code');
  copiedAt = Date.now();
  const copied = copyByEvent(code.textContent) || await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
  if (!copied) getSelection().selectAllChildren(code);
  button.textContent = copied ? 'Copied' : 'Selected';
  setTimeout(() => { button.textContent = 'Copy'; }, ${COPIED_MS});
}

addEventListener('click', (event) => {
  const button = event.target.closest('.command button');
  if (button) copy(button);
  // A finger cannot hover, so its tap shows the details, and those hold the link.
  if (isTouch && !event.target.closest('#tip')) {
    const cell = event.target.closest('.cell');
    if (cell) event.preventDefault();
    showTip(cell);
  }
  const link = event.target.closest('#choices a');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  choose(link);
});
addEventListener('pointerover', (event) => {
  isTouch = event.pointerType === 'touch';
  if (!isTouch) showTip(event.target.closest('.cell'));
});
addEventListener('keyup', (event) => {
  isTouch = false;
  showTip(event.key === 'Tab' ? event.target.querySelector(':scope > .cell') : null);
});
// A drag has no selection yet when it begins.
addEventListener('pointerdown', (event) => { pressed = event.button === 0; });
for (const end of ['pointerup', 'pointercancel', 'contextmenu', 'blur']) addEventListener(end, () => { pressed = false; });
`;
