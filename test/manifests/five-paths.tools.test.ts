import { expect, test } from 'vitest';
import { chartObjects, FIVE_PATHS } from './helm.ts';

/** Each as `NAMESPACE RESOURCE VERB`. */
const rightsIn = (objects): string[] =>
  Object.values(objects).flatMap(({ metadata, rules = [] }) =>
    /-(trace|view)$/.test(metadata.name)
      ? []
      : rules.flatMap(({ resources, verbs }) =>
          resources.flatMap((resource) => verbs.map((verb) => `${metadata.namespace ?? '*'} ${resource} ${verb}`)),
        ),
  );
const lacking = (all: string[], some: string[]) => all.filter((one) => !some.includes(one));
const resourcesOf = (rights: string[]) => [...new Set(rights.map((right) => right.split(' ')[1]))].sort();

const defaults = chartObjects();
const five = chartObjects({}, FIVE_PATHS);

test('the five paths need no ClusterIP Service', () => {
  expect(lacking(Object.keys(defaults), Object.keys(five))).toEqual(['Service/pathprobe']);
});

test('the five paths read little of the whole cluster, and write nothing there', () => {
  const everywhere = rightsIn(five).filter((right) => right.startsWith('*'));
  expect(resourcesOf(everywhere)).toEqual([
    'daemonsets',
    'endpointslices',
    'namespaces',
    'networkpolicies',
    'nodes',
    'pods',
    'services',
  ]);
  expect(everywhere.filter((right) => !/ (get|list|watch)$/.test(right))).toEqual([]);
  expect(rightsIn(five)).not.toContain('pathprobe pods/log get');
});

test('open incidents can still be listed wherever they are written', () => {
  expect(lacking(rightsIn(five), rightsIn(defaults)).sort()).toEqual(
    ['default', 'kube-system', 'pathprobe'].map((namespace) => `${namespace} events list`),
  );
});

test.each([
  [['kubelet'], ['pods/log']],
  [' Aggregated_API , workloads', ['apiservices', 'ipaddresses']],
  [['webhook'], ['mutatingwebhookconfigurations', 'validatingwebhookconfigurations']],
  [['kubelet/ipv6', 'webhook/ipv4', 'new_pods'], []],
])('disable: %j withdraws %j', (disable, resources) => {
  const rights = rightsIn(chartObjects({ settings: { disable } }));
  expect(resourcesOf(lacking(rightsIn(defaults), rights))).toEqual(resources);
});
