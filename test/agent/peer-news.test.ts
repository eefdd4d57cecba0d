import { expect, test } from 'vitest';
import { PeerNews } from '../../src/agent/peer-news.ts';
import { encodeNote } from '../../src/peers/note.ts';
import { nodeStatus } from '../diagnosis/builders.ts';

function hear(news, nodeLeaves, at) {
  const note = encodeNote({ redirectWorks: false, nodeLeaves, causeCode: 0, reach: [] });
  news.hear({ node: 'w2', variant: 'host' }, { leaving: false, note }, at);
}

test("a node's word that it is being removed outlasts its silence, and gives way to the API's", () => {
  const news = new PeerNews(2000);
  hear(news, true, 0);
  news.forgetOld(60_000);
  expect(news.withLeavingNodes([])).toEqual([nodeStatus('w2', { leaving: true })]);
  expect(news.withLeavingNodes([nodeStatus('w2')])).toEqual([nodeStatus('w2')]);
  news.forgetOld(700_000);
  expect(news.withLeavingNodes([])).toEqual([]);
});

test('a node that is uncordoned takes its word back', () => {
  const news = new PeerNews(2000);
  hear(news, true, 0);
  hear(news, false, 2000);
  expect(news.withLeavingNodes([])).toEqual([]);
});
