const REFRESH_MS = 5000;

/** Runs in the browser. The server draws everything; this only fetches the page again and swaps it in. */
export const PAGE_SCRIPT = `
// Behind a proxy's prefix, relative links hold only if the node's page ends in a slash and the cluster's does not.
const path = location.pathname.replace(/\\/+$/, '') + (document.body.dataset.page === 'node' ? '/' : '');
history.replaceState(null, '', location.origin + path + location.search + location.hash);

const trouble = document.getElementById('trouble');
let shownAt = new Date();

async function refresh() {
  const response = await fetch(location.origin + path + location.search, {
    headers: { accept: 'text/html' }, cache: 'no-store', signal: AbortSignal.timeout(15000),
  });
  if (!response.ok) throw new Error('HTTP ' + response.status);
  const fresh = new DOMParser().parseFromString(await response.text(), 'text/html');
  const main = fresh.querySelector('main#pathprobe');
  if (!main) throw new Error('the answer is not from pathprobe');
  for (const old of document.querySelectorAll('details[id]')) fresh.getElementById(old.id)?.toggleAttribute('open', old.open);
  const focused = document.activeElement?.closest('main [id]')?.id;
  const scrolled = [...document.querySelectorAll('.scroll')].map((box) => box.scrollLeft);
  document.querySelector('main').replaceWith(main);
  document.querySelectorAll('.scroll').forEach((box, index) => { box.scrollLeft = scrolled[index] ?? 0; });
  const again = focused && document.getElementById(focused);
  if (again) (again.querySelector('summary') ?? again).focus({ preventScroll: true });
  document.title = fresh.title;
  shownAt = new Date();
}

function say(words) {
  trouble.textContent = words && words + ' This is how things stood at ' + shownAt.toLocaleTimeString() + '.';
}

async function tick() {
  try {
    // Swapping the page would take away a command that is being copied.
    if (String(getSelection())) say('Not refreshing while text is selected.');
    else if (!document.hidden) await refresh().then(() => say(''));
  } catch (error) {
    say('The refresh failed (' + error.message + '); still trying.');
  }
  setTimeout(tick, ${REFRESH_MS});
}
setTimeout(tick, ${REFRESH_MS});
`;
