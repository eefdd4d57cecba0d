import { expect, test } from 'vitest';
import { PeerInbox } from '../../src/agent/peer-inbox.ts';
import { encodeNote } from '../../src/peers/note.ts';
import { nodeStatus } from '../diagnosis/builders.ts';

function hear(inbox, nodeLeaves, at) {
  const note = encodeNote({ redirectWorks: false, nodeLeaves, causeCode: 0, reach: [] });
  inbox.hear({ node: 'w2', variant: 'host' }, { leaving: false, note }, at);
}

test("a node's word that it is being removed outlasts its silence, and gives way to the API's", () => {
  const inbox = new PeerInbox(() => 2000);
  hear(inbox, true, 0);
  inbox.forgetOld(60_000);
  expect(inbox.withLeavingNodes([])).toEqual([nodeStatus('w2', { leaving: true })]);
  expect(inbox.withLeavingNodes([nodeStatus('w2')])).toEqual([nodeStatus('w2')]);
  inbox.forgetOld(700_000);
  expect(inbox.withLeavingNodes([])).toEqual([]);
});

test("an agent that hears neither a node nor the API takes the other agent's word that the node is being removed", () => {
  const inbox = new PeerInbox(() => 2000);
  expect(inbox.withLeavingNodes([], ['w2'])).toEqual([nodeStatus('w2', { leaving: true })]);
  expect(inbox.withLeavingNodes([nodeStatus('w2')], ['w2'])).toEqual([nodeStatus('w2')]);
});

test('a node that is uncordoned takes its word back', () => {
  const inbox = new PeerInbox(() => 2000);
  hear(inbox, true, 0);
  hear(inbox, false, 2000);
  expect(inbox.withLeavingNodes([])).toEqual([]);
});
