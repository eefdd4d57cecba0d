import { expect, test } from 'vitest';
import { readNodeRecording } from '../../src/recording/read.ts';
import { documentPieces, writeFrame } from '../../src/recording/write.ts';
import { evidenceOf, NOW, WEB } from '../diagnosis/builders.ts';

test("a recording keeps what shapes the commands, and a Service's severity", () => {
  const custom = [
    { name: 'cart', severity: 'warning', url: 'http://cart.shop/', method: 'HEAD', leftOut: ['CA file'] },
  ];
  const evidence = evidenceOf([], {
    settings: { commands: 'ssh', debugImage: 'own/tools:1', podAgent: 'agent-x', custom },
    inventory: { services: [{ ...WEB, severity: 'warning' }] },
  });
  const header = { node: 'w1', variant: 'host', agentVersion: '1', dropped: { frames: 0, observations: 0 } };
  const text = [...documentPieces(header, [writeFrame({ now: NOW, evidence, tracked: [] }).parts])].join('');
  const [{ evidence: read }] = readNodeRecording(JSON.parse(text)).frames;
  expect(read.settings).toEqual(evidence.settings);
  expect(read.inventory.services[0].severity).toBe('warning');
});
