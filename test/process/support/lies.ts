import type { ServerResponse } from 'node:http';

/** Markup, terminal escapes, a change of writing direction, and all that ends a label, a string or a line. */
export const POISON =
  'POISON"},x="\\\n<script>alert(1)</script><img src=x onerror=alert(1)>\'\u001b[2J\u009b2J\u0007\u202e\r{"event":"forged"}$(id)';

/** Ways for an HTTP answer to be no answer. */
export const NON_ANSWERS: Record<string, (response: ServerResponse) => unknown> = {
  huge: (response) => response.end(`{"node":"${'x'.repeat(5 << 20)}"}`),
  endless(response) {
    const chunk = Buffer.alloc(1 << 16, '[');
    const pour = (): unknown => response.write(chunk, (error) => error || setImmediate(pour));
    pour();
  },
  dripping(response) {
    const timer = setInterval(() => response.write(' '), 100);
    response.on('close', () => clearInterval(timer));
  },
  deep: (response) => response.end('['.repeat(60_000) + ']'.repeat(60_000)),
  dense: (response) => response.end(`[${'{},'.repeat(340_000)}{}]`),
  truncated: (response) =>
    response.writeHead(200, { 'content-length': 1000 }).write('{"node":', () => response.destroy()),
  'not JSON': (response) => response.end(POISON),
  'not HTTP': (response) => response.socket!.end(POISON),
  null: (response) => response.end('null'),
};

export const poisonedFinding = (fields = {}): object => ({
  cause: POISON,
  subject: POISON,
  subjectKind: 'node',
  severity: 'critical',
  since: POISON,
  summary: POISON,
  evidence: [POISON],
  next: [POISON],
  node: POISON,
  ...fields,
});

/** A pod agent's snapshot in which a custom check is down, so that its words reach the host agent's own findings. */
export const poisonedSnapshot = (node: string): object => ({
  troubled: true,
  report: {
    variant: 'pod',
    version: POISON,
    windowSeconds: 1e300,
    notices: [POISON],
    inventory: { source: POISON, stale: true, ageSeconds: 1e300, problems: [POISON] },
    checks: ['custom', POISON, '__proto__', 'constructor'].map((path) => ({
      path,
      target: POISON,
      address: POISON,
      port: 1e300,
      protocol: POISON,
      family: 'ipv4',
      sent: 0,
      ok: 1e300,
      ratio: 0,
      latencyMs: 1e300,
      recent: POISON,
      lastFailure: { time: POISON, reason: path, message: POISON },
    })),
  },
  observations: [
    [
      [POISON, node, 'pod', 'custom', POISON, POISON, 80, 'tcp', 'ipv4', true, { role: 'user' }],
      ['.bbbbbbbbb', [...Array(9).fill(1000), 0], { reason: 'refused', message: POISON, details: { rcode: POISON } }],
    ],
  ],
});
