import { agentPods, inLab } from './lab.ts';

/** Asks for `url` as a browser does, while `kubectl TUNNEL` runs. */
const through = (tunnel, url) =>
  inLab(
    'sh',
    '-c',
    `kubectl ${tunnel} >/dev/null & tunnel=$!
  curl -sSf --retry 30 --retry-delay 1 --retry-connrefused -H 'Accept: text/html' ${url}; status=$?
  kill $tunnel; exit $status`,
  );

export async function throughPodProxy(route) {
  const [{ name }] = await agentPods();
  return through('proxy', `http://127.0.0.1:8001/api/v1/namespaces/pathprobe/pods/${name}:9473/proxy${route}`);
}

export const throughPortForward = (route) =>
  through('-n pathprobe port-forward daemonset/pathprobe-host 9473', `http://127.0.0.1:9473${route}`);
