import { expect, onTestFinished, test, vi } from 'vitest';
import { heartbeatReply, heartbeatSender, isHeartbeat } from '../../src/net/heartbeat.ts';
import { Callers } from '../../src/server/callers.ts';
import { startEchoResponder } from '../../src/server/echo-responder.ts';
import { probe, targetAt } from '../probes/probing.ts';
import { EMPTY_PAYLOAD, freePort, LOOPBACKS, PEER, udpListener } from '../support/listeners.ts';

const NEWS = 0x1f_abcd;

async function responder(address, callers, onAgentAsks) {
  const port = await freePort();
  const options = { identity: PEER, news: () => NEWS, payload: () => EMPTY_PAYLOAD, onProbed: () => undefined };
  const { close } = await startEchoResponder({ ...options, addresses: [address], port, callers, onAgentAsks });
  onTestFinished(close);
  return { address, port };
}

test.each(LOOPBACKS)('a heartbeat to %s brings back the news', async (address) => {
  const to = await responder(address);
  expect(await new Promise((resolve) => heartbeatSender()(to, resolve))).toBe(NEWS);
});

test('a stranger gets no reply', async () => {
  const callers = new Callers();
  const knows = vi.spyOn(callers, 'knows').mockReturnValueOnce(false);
  const to = await responder('127.0.0.1', callers);
  const onReply = vi.fn();
  heartbeatSender()(to, onReply);
  await vi.waitFor(() => expect(knows).toHaveBeenCalled(), 10_000);
  expect(await probe(targetAt(to, 'udp', { kind: 'echo', expect: PEER }))).toMatchObject({ ok: true });
  expect(onReply).not.toHaveBeenCalled();
});

test('all come from one port, a reply is no request, and only the right reply counts, once', async () => {
  const ports = new Set();
  const to = await udpListener((request, from) => {
    ports.add(from.port);
    const mirrored = Buffer.from(request);
    const right = heartbeatReply(request, NEWS);
    const ofAnother = heartbeatReply(Buffer.from(mirrored), 1);
    ofAnother[8] ^= 1;
    expect([right.length, isHeartbeat(right)]).toEqual([mirrored.length, false]);
    return [mirrored, ofAnother, right, right];
  });
  const [send, heard] = [heartbeatSender(), []];
  for (const count of [1, 2, 3]) {
    send(to, (news) => heard.push(news));
    await vi.waitFor(() => expect(heard.length).toBeGreaterThanOrEqual(count), 10_000);
  }
  expect([heard, ports.size]).toEqual([[NEWS, NEWS, NEWS], 1]);
});

test.each(['tcp', 'udp'])('over %s, only an agent that asks for a report speeds this one up', async (protocol) => {
  const [key, onAgentAsks] = [() => 'shared', vi.fn()];
  const to = await responder('127.0.0.1', new Callers({ key }), onAgentAsks);
  const ask = (askForReport, context) =>
    probe(targetAt(to, protocol, { kind: 'echo', expect: PEER, askForReport }), context);
  expect([await ask(true, {}), await ask(undefined, { key })]).toMatchObject([{ ok: true }, { ok: true }]);
  expect(onAgentAsks).not.toHaveBeenCalled();
  await ask(true, { key });
  expect(onAgentAsks).toHaveBeenCalledOnce();
});
