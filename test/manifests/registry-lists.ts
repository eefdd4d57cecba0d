// Writes the registry's paths and causes into the alert rules and the dashboard. All else in those is edited by hand.
import { REGISTRY } from '../../src/registry.ts';

const names = (items: { name: string }[]) => items.map(({ name }) => name);

/** By the words of the comment that ends a rule's line. What follows its colon is the argument. */
const LISTS = {
  'paths that need': (area, { paths }) => names(paths.filter(({ monitoring }) => monitoring.dependsOn.includes(area))),
  'paths that do not need': (area, { paths }) =>
    names(paths.filter(({ monitoring }) => !monitoring.dependsOn.includes(area))),
  'paths that have no ratio alert': (_, { paths }) => names(paths.filter(({ monitoring }) => monitoring.noRatioAlert)),
  'causes that break': (area, { causes }) => names(causes.filter(({ breaks }) => breaks === area)).sort(),
  'causes that are replaced by': (cause, { causes }) => causes.find(({ name }) => name === cause)?.accountsFor,
};

export function alertsWithLists(rules: string, registry = REGISTRY) {
  const marked = /^(.*~")[^"]*(".* # ((?:paths|causes) that [a-z ]+)(?:: (\S+))?)$/gm;
  return rules.replace(marked, (line, before, after, words, argument) => {
    const list = LISTS[words]?.(argument, registry);
    if (!list?.length) throw new Error(`the registry has nothing for this line of the alert rules: ${line}`);
    return before + list.join('|') + after;
  });
}

/** How each panel's title starts. */
const PANELS = {
  dns: 'DNS: ',
  packets: 'Large packets',
  'control-plane': 'From the control plane',
  services: 'Services, ',
};

export function dashboardWithLists(dashboard: string, { paths } = REGISTRY) {
  let text = dashboard;
  for (const [panel, title] of Object.entries(PANELS)) {
    const list = new RegExp(`("title": "${title}.*?path=~\\\\")[\\w|]*`, 's');
    if (!list.test(text)) throw new Error(`the dashboard has no panel whose title starts with "${title}"`);
    text = text.replace(list, `$1${names(paths.filter(({ monitoring }) => monitoring.panel === panel)).join('|')}`);
  }
  return text;
}
