import { AddressCache, hashAt, mix } from './address-cache.ts';
import { DNS_FLAGS, ICMP, ICMPV6, IP_PROTOCOL, LATER_FRAGMENT, TCP_FLAGS } from './numbers.ts';

export type PacketKind = 'request' | 'answered' | 'refused' | 'unreachable';

/**
 * The headers of one packet, in the terms of the request that it is, answers or quotes: the client is the request's
 * source. One object serves for every packet, and is valid while the bytes are.
 */
export class Packet {
  /** These three come from the socket. */
  at = 0;
  deviceIndex = 0;
  type = 0;

  kind: PacketKind = 'request';
  protocol: 'tcp' | 'udp' = 'tcp';
  /** It is an ICMP error. */
  isQuote = false;
  /** The SYN's sequence number, or the DNS id, which a quote lacks. */
  id = 0;
  /** The request's IPv4 id or IPv6 flow label, which translation leaves alone. */
  mark = 0;
  /** A SYN with data, as Fast Open sends. */
  hasData = false;
  clientPort = 0;
  serverPort = 0;

  private readonly addresses = new AddressCache();
  private view: DataView = new DataView(new ArrayBuffer(0));
  private addressBytes = 4;
  private clientAt = 0;
  private serverAt = 0;
  private nextProtocol = 0;
  /** Where the packet ends by its own header, though the filter has cut it short. */
  private wholeEnd = 0;

  client(): string {
    return this.addresses.textAt(this.view, this.clientAt, this.addressBytes);
  }

  server(): string {
    return this.addresses.textAt(this.view, this.serverAt, this.addressBytes);
  }

  clientHash(): number {
    return hashAt(this.view, this.clientAt, this.addressBytes);
  }

  /** The same for a request and its repeats, on one device. */
  requestHash(): number {
    const addresses = mix(this.clientHash(), hashAt(this.view, this.serverAt, this.addressBytes));
    return mix(mix(addresses, (this.clientPort << 16) | this.serverPort), this.id);
  }

  /** False for what is damaged, or is no part of a handshake. It reads nothing outside `start` to `end`. */
  parse(view: DataView, start: number, end: number): boolean {
    this.view = view;
    this.isQuote = this.hasData = false;
    const at = this.parseIp(start, end);
    if (at < 0) return false;
    if (this.nextProtocol === (this.addressBytes === 4 ? IP_PROTOCOL.icmp : IP_PROTOCOL.icmpv6))
      return this.parseError(at, end);
    if (at + 20 > end || !this.parsePorts(at)) return false;
    return this.protocol === 'tcp' ? this.parseTcp(at) : this.parseDns(at);
  }

  /** Gives where the next header begins, or -1. */
  private parseIp(at: number, end: number): number {
    const { view } = this;
    if (at + 20 > end) return -1;
    const first = view.getUint8(at);
    if (first >> 4 === 4) {
      const length = 4 * (first & 0x0f);
      if (length < 20 || view.getUint16(at + 6) & LATER_FRAGMENT.ipv4) return -1;
      this.setAddresses(at + 12, 4);
      this.wholeEnd = at + view.getUint16(at + 2);
      this.mark = view.getUint16(at + 4);
      this.nextProtocol = view.getUint8(at + 9);
      return at + length;
    }
    if (first >> 4 !== 6 || at + 48 > end) return -1;
    this.setAddresses(at + 8, 16);
    this.wholeEnd = at + 40 + view.getUint16(at + 4);
    this.mark = view.getInt32(at) & 0xfffff;
    this.nextProtocol = view.getUint8(at + 6);
    if (this.nextProtocol !== IP_PROTOCOL.fragment) return at + 40;
    this.nextProtocol = view.getUint8(at + 40);
    return view.getUint16(at + 42) & LATER_FRAGMENT.ipv6 ? -1 : at + 48;
  }

  private setAddresses(at: number, bytes: number): void {
    this.addressBytes = bytes;
    this.clientAt = at;
    this.serverAt = at + bytes;
  }

  private parsePorts(at: number): boolean {
    this.protocol = this.nextProtocol === IP_PROTOCOL.tcp ? 'tcp' : 'udp';
    this.clientPort = this.view.getUint16(at);
    this.serverPort = this.view.getUint16(at + 2);
    return this.nextProtocol === IP_PROTOCOL.tcp || this.nextProtocol === IP_PROTOCOL.udp;
  }

  private parseTcp(at: number): boolean {
    const { view } = this;
    const flags = view.getUint8(at + 13) & TCP_FLAGS.mask;
    if (flags === TCP_FLAGS.syn) {
      this.kind = 'request';
      this.id = view.getInt32(at + 4);
      this.hasData = at + 4 * (view.getUint8(at + 12) >> 4) < this.wholeEnd;
      return true;
    }
    this.id = (view.getInt32(at + 8) - 1) | 0;
    this.setAnswer(flags === TCP_FLAGS.synAck ? 'answered' : 'refused');
    return flags === TCP_FLAGS.synAck || flags === TCP_FLAGS.resetAck;
  }

  private parseDns(at: number): boolean {
    const flags = this.view.getUint16(at + 10) & DNS_FLAGS.mask;
    this.id = this.view.getUint16(at + 8);
    if (flags === DNS_FLAGS.query) this.kind = 'request';
    else this.setAnswer('answered');
    return flags === DNS_FLAGS.query || flags === DNS_FLAGS.response;
  }

  private setAnswer(kind: PacketKind): void {
    const { clientAt, clientPort } = this;
    this.kind = kind;
    this.clientAt = this.serverAt;
    this.clientPort = this.serverPort;
    this.serverAt = clientAt;
    this.serverPort = clientPort;
  }

  private parseError(at: number, end: number): boolean {
    const { view, addressBytes } = this;
    const quoted = this.parseIp(at + 8, end);
    if (quoted < 0 || quoted + 8 > end || this.addressBytes !== addressBytes || !this.parsePorts(quoted)) return false;
    const icmp = addressBytes === 4 ? ICMP : ICMPV6;
    const type = view.getUint8(at);
    const code = type === icmp.unreachable ? view.getUint8(at + 1) : -1;
    this.isQuote = true;
    this.kind = code === icmp.closedPort ? 'refused' : 'unreachable';
    this.id = this.protocol === 'tcp' ? view.getInt32(quoted + 4) : 0;
    return icmp.errors.includes(type) && !(icmp === ICMP && code === ICMP.tooBig);
  }
}
