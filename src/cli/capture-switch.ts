import { openCapture } from '../capture/open.ts';
import type { Settings } from '../config/schema.ts';
import { readCounters } from '../facts/interfaces.ts';
import type { NetworkWatcher } from '../facts/network-watcher.ts';
import type { HandshakeSource } from '../model/handshake.ts';
import type { Log } from '../model/log.ts';
import { FAMILIES } from '../model/terms.ts';
import { isLoopback } from '../net/ip.ts';
import { messageOf } from '../util/errors.ts';

const SWITCHED_OFF = 'The path was disabled, so connections are watched again only once this agent restarts.';
const NO_NODE = 'Connections are watched only on the nodes of a cluster.';

const isDisabled = ({ disable }: Settings): boolean =>
  FAMILIES.every((one) => disable.some(({ path, family }) => path === 'workloads' && (family ?? one) === one));

/** Elsewhere the machine's traffic is not a cluster's, and none of the agent's business. */
const isOnNode = ({ podIps }: Settings): boolean =>
  Boolean(process.env.KUBERNETES_SERVICE_HOST) && podIps.some((address) => !isLoopback(address));

/** The host agent's packet sockets, which can be opened only before it gives up root. */
export class CaptureSwitch {
  /** A string says why there are none. */
  handshakes: HandshakeSource | string;
  private readonly settings: Settings;

  constructor(settings: Settings, network: NetworkWatcher, log: Log) {
    this.settings = settings;
    if (isDisabled(settings)) this.handshakes = SWITCHED_OFF;
    else if (!isOnNode(settings)) this.handshakes = NO_NODE;
    else
      this.handshakes = openCapture({
        echoPort: settings.echoPort,
        placeOf: (device, nameOf) => network.placeOf(device, nameOf),
        readCounters: () => readCounters('/'),
        onError: (error) => {
          log('warn', 'capture_failed', { problem: messageOf(error) });
          this.handshakes = `Watching connections has failed: ${messageOf(error)}.`;
        },
      });
  }

  settingsChanged(): void {
    if (typeof this.handshakes === 'string' || !isDisabled(this.settings)) return;
    this.handshakes.stop();
    this.handshakes = SWITCHED_OFF;
  }
}
