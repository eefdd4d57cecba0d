import { get } from 'node:http';
import type { Endpoint } from '../../../src/model/address.ts';
import type { ClusterReport, Report } from '../../../src/model/report.ts';
import { Program } from './program.ts';

export interface Sample {
  name: string;
  labels: Record<string, string>;
  value: number;
}

const SAMPLE = /^(\w+)\{((?:\w+="(?:[^"\\\n]|\\["\\n])*",?)*)\} (\S+)$/;

/** Throws on a line that is not in Prometheus's text format. */
function parseMetrics(text: string): Sample[] {
  return text
    .split('\n')
    .filter((line) => line && !line.startsWith('# '))
    .map((line) => {
      const [, name, labels = '', value] = SAMPLE.exec(line) ?? [];
      if (!name) throw new Error(`not a sample: ${line}`);
      return {
        name,
        value: Number(value),
        labels: Object.fromEntries(
          [...labels.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map(([, key, given]) => [key, given]),
        ),
      };
    });
}

export const fetchText = (
  { address, port }: Endpoint,
  path: string,
  headers = {},
): Promise<{ status: number; body: string }> =>
  new Promise((resolve, reject) => {
    get({ host: address, port, path, headers, agent: false, signal: AbortSignal.timeout(20_000) }, (response) => {
      let body = '';
      response
        .setEncoding('utf8')
        .on('data', (text) => (body += text))
        .on('error', reject)
        .on('end', () => resolve({ status: response.statusCode!, body }));
    }).on('error', reject);
  });

/** `pathprobe run`, seen from outside. */
export class Agent extends Program {
  /** Sent with each request. */
  headers: Record<string, string> = {};
  readonly http: Endpoint;

  constructor(bundle: string, args: string[], env: Record<string, string>, http: Endpoint) {
    super(bundle, ['run', ...args], env);
    this.http = http;
  }

  async text(path: string, headers = {}): Promise<string> {
    if (!this.running) throw new Error(`the agent has ended: ${this.stderr}`);
    const { status, body } = await fetchText(this.http, path, { ...this.headers, ...headers });
    if (status !== 200) throw new Error(`${path} said ${status}: ${body}`);
    return body;
  }

  async report(): Promise<Report> {
    return JSON.parse(await this.text('/v1/report'));
  }

  async cluster(): Promise<ClusterReport> {
    return JSON.parse(await this.text('/v1/cluster'));
  }

  /** As `severity cause subject`. */
  async findings(): Promise<string[]> {
    return (await this.report()).findings.map(({ severity, cause, subject }) => `${severity} ${cause} ${subject}`);
  }

  /** Every finding that it has ever raised, in the same form. */
  get raised(): string[] {
    return this.logged('finding_raised').map(({ severity, cause, subject }) => `${severity} ${cause} ${subject}`);
  }

  async metrics(): Promise<Sample[]> {
    return parseMetrics(await this.text('/metrics'));
  }

  /** The series of `pathprobe_NAME` that have these labels. */
  async series(name: string, labels: Record<string, string> = {}): Promise<Sample[]> {
    return (await this.metrics()).filter(
      (sample) =>
        sample.name === `pathprobe_${name}` &&
        Object.entries(labels).every(([key, value]) => sample.labels[key] === value),
    );
  }

  async total(name: string, labels: Record<string, string> = {}): Promise<number> {
    return (await this.series(name, labels)).reduce((sum, { value }) => sum + value, 0);
  }

  /** The values that one label takes, sorted. */
  async labelled(name: string, label: string, labels: Record<string, string> = {}): Promise<string[]> {
    return [...new Set((await this.series(name, labels)).map((sample) => sample.labels[label]!))].sort();
  }
}
