import { expect, test } from 'vitest';
import { withLocalCommands, withoutCommands } from '../../src/agent/local-commands.ts';
import { REGISTRY } from '../../src/registry.ts';
import { shellWord } from '../../src/util/text.ts';
import { apiVip, evidenceOf } from '../diagnosis/builders.ts';
import { finding } from '../views/samples.ts';

const evidence = evidenceOf([]);
const peer = evidence.others[0].name;

const commandsFor = (fields: object, witness = peer, known = evidence): string[] =>
  withLocalCommands(withoutCommands(finding({ subjectKind: 'node', next: ['evil'], ...fields })), witness, known).next;

test.each(REGISTRY.causes.map(({ name }) => name))("a peer's %s has a step besides asking that peer", (cause) => {
  const next = commandsFor({ cause, subject: peer });
  expect(next.length).toBeGreaterThan(1);
  expect(next.at(-1)).toContain(`kubectl pathprobe status ${peer}`);
  expect(commandsFor({ cause, subject: 'evil', node: 'evil', summary: 'evil' }).join()).not.toContain('evil');
});

test('a witness that is known only by hearsay is asked by kubectl, and only if it has the name of a node', () => {
  const fields = { cause: 'forwarding_off', subject: 'far' };
  expect(commandsFor(fields, 'far')).toEqual([expect.stringMatching(/^kubectl pathprobe status far /)]);
  expect(commandsFor(fields, '--server=evil')).toEqual(['kubectl get nodes -o wide']);
});

test('the fix for a missing redirect has the address and the ports that this agent knows', () => {
  const known = {
    ...evidence,
    settings: { ...evidence.settings, hairpinPort: 4443 },
    inventory: { ...evidence.inventory, api: { endpoints: [{ node: peer, address: '10.0.0.2', port: 443 }] } },
  };
  const fields = { cause: 'hairpin_redirect_missing', subject: peer, summary: 'Port 22 on 10.6.6.6', evidence: [] };
  expect(commandsFor(fields, peer, known).join()).toContain(
    '-A PREROUTING -d 10.0.0.2 -p tcp --dport 4443 -j REDIRECT --to-port 443',
  );
});

test('the API is tried from the pods that cannot reach it, and not from those of the witness', () => {
  const [first] = commandsFor({ cause: 'api_unreachable_from_pods', subject: 'w2' }, 'cp3', evidenceOf([apiVip()]));
  expect(first).toMatch(/\bw2\b.*nc -vz -w 2 10\.3\.0\.1 443/);
  expect(first).not.toContain('cp3');
});

test('foreign text never becomes an option', () => expect(shellWord('--all')).toBe("'?-all'"));
