import type { NetworkEntry } from '../model/network-state.ts';
import type { Family } from '../model/terms.ts';
import { parseRule, type PolicyRule } from './netlink-messages.ts';
import { ADDRESS_FAMILIES, type Netlink } from './netlink.ts';

/** A plugin makes two or three for each pod. */
const MOST_RULES = 4000;
const MOST_UNLISTED = 50;
const FAMILY_WORDS = { ipv4: 'IPv4', ipv6: 'IPv6' };

export interface RuleOwners {
  /** The address is in hex. */
  isOwnAddress(address: string): boolean;
  isOwnDevice(name: string): boolean;
  /** The pods that the node has a route to at this moment. It costs a read of the routes. */
  routedPods(): Set<string>;
}

export interface RulesReading {
  /** The node's own rules. */
  entries: NetworkEntry[];
  /** Rules that have gone since the last reading and were not among its entries: brief ones, and those of pods that stay. */
  lost: NetworkEntry[];
  messages: number;
  omitted: number;
}

/** One family's policy rules. Those for one address or device that is not the node's come and go with pods. */
export class PolicyRules {
  private readonly family: Family;
  private readonly netlink: Netlink;
  private readonly owners: RuleOwners;
  /** By their text. A rule stays the node's, or it would seem to go when its address or device does. */
  private known = new Map<string, PolicyRule & { isOwn: boolean }>();
  private readonly unlisted: typeof this.known = new Map();

  constructor(family: Family, netlink: Netlink, owners: RuleOwners) {
    this.family = family;
    this.netlink = netlink;
    this.owners = owners;
  }

  /** Takes the kernel's word of a deleted rule, of either family. The next reading tells of it, if no list has held it. */
  hearDeleted(body: Buffer): void {
    if (body[0] !== ADDRESS_FAMILIES[this.family] || this.unlisted.size >= MOST_UNLISTED) return;
    const rule = parseRule(body);
    if (!this.known.has(rule.text)) this.unlisted.set(rule.text, { ...rule, isOwn: this.isOwn(rule) });
  }

  private isOwn({ hosts, devices }: PolicyRule): boolean {
    const { owners } = this;
    return hosts.every((host) => owners.isOwnAddress(host)) && devices.every((name) => owners.isOwnDevice(name));
  }

  read(): RulesReading | undefined {
    const { family, owners, known } = this;
    const rules: typeof known = new Map();
    const take = (body: Buffer): void => {
      if (rules.size > MOST_RULES) return;
      const rule = parseRule(body);
      const isOwn = known.get(rule.text)?.isOwn === true || this.isOwn(rule);
      rules.set(rule.text, { ...rule, isOwn });
    };
    const answer = this.netlink({ of: 'rules', family, take });
    if (!answer) return undefined;
    const { messages, isWhole } = answer;
    if (!isWhole || rules.size > MOST_RULES) return { entries: [], lost: [], messages, omitted: messages };

    this.known = rules;
    const unlisted = [...this.unlisted.values()].filter(({ text }) => !rules.has(text));
    this.unlisted.clear();
    const gone = [...known.values(), ...unlisted].filter(({ text, isOwn }) => !isOwn && !rules.has(text));
    const pods = gone.length > 0 ? owners.routedPods() : undefined;
    const entryOf = ({ text }: PolicyRule): NetworkEntry => ({ kind: 'rule', key: text, value: FAMILY_WORDS[family] });
    return {
      entries: [...rules.values()].filter(({ isOwn }) => isOwn).map(entryOf),
      lost: [
        ...unlisted.filter(({ isOwn }) => isOwn),
        ...gone.filter(({ hosts }) => hosts.some((host) => pods?.has(host))),
      ].map(entryOf),
      messages,
      omitted: 0,
    };
  }
}
