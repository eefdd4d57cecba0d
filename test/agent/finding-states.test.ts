import { expect, test } from 'vitest';
import { findingStates } from '../../src/agent/finding-states.ts';
import { accountOf, findingFrom, standingSchema } from '../../src/model/handover.ts';
import { read } from '../../src/model/schema-parts.ts';

const finding = (cause, subject, owner, severity = 'critical') => ({
  cause,
  subject,
  subjectKind: 'check',
  severity,
  since: '',
  summary: `${subject} fails.`,
  owner: { namespace: subject.split('/')[0], ...owner },
});

test("an owner's labels never include one that rules or routes go by", () => {
  const labels = { team: 'web', cluster: 'x', subject_namespace: 'x', subject_node: 'x', __name__: 'x', site: 'x' };
  const [{ team }] = findingStates([finding('service_failing', 'shop/service/web', { labels })], ['site']);
  expect(team).toEqual({ namespace: 'shop', labels: { team: 'web' } });
});

test("a Service from the settings is a team's only with labels", () => {
  const findings = [
    finding('custom_check_failing', 'shop/cart:80', {}),
    finding('custom_check_failing', 'shop/pay:80', { labels: { team: 'payments' } }),
    finding('service_failing', 'shop/service/web', {}),
  ];
  expect(findingStates(findings, []).map(({ team }) => team?.namespace)).toEqual([undefined, 'shop', 'shop']);
});

test('a shared way in is one finding for each cause and controller, as grave as its gravest', () => {
  const owner = { controller: 'ingress/nginx', labels: { team: 'web' } };
  const findings = [
    finding('ingress_controller_failing', 'blog/ingress/a', owner, 'warning'),
    finding('ingress_controller_failing', 'shop/ingress/b', owner),
    finding('load_balancer_failing', 'shop/ingress/c', owner),
  ];
  expect(findingStates(findings, [])).toEqual(
    ['ingress_controller_failing', 'load_balancer_failing'].map((cause) => ({
      cause,
      subject: 'ingress/nginx',
      severity: 'critical',
      summary: expect.stringMatching(/shared way in through ingress\/nginx.*shop\/ingress/),
    })),
  );
});

test('a finding that is handed over keeps its team', () => {
  const account = accountOf(finding('custom_check_failing', 'shop/pay:80', { labels: { team: 'payments' } }));
  const standing = read(standingSchema, JSON.parse(JSON.stringify({ finding: account, checks: [], partial: false })));
  const [{ team }] = findingStates([findingFrom(standing.finding)], []);
  expect(team).toEqual({ namespace: 'shop', labels: { team: 'payments' } });
});
