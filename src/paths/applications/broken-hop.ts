import type { HopKind } from './hops.ts';
import type { HopResult } from './walk.ts';

/** What one rule makes of a walk. */
export interface BrokenHop {
  /** A hop, or what is wrong in the objects, or `answer` for errors that no hop has to itself. */
  hop:
    HopKind | 'no_such_service' | 'no_such_port' | 'no_endpoints' | 'target_port' | 'certificate' | 'policy' | 'answer';
  /** A clause that stands by itself, with no capital of its own and no full stop. */
  words: string;
  /** The results that show it. */
  failing: HopResult[];
  /** The Service whose objects to look at. */
  service?: { namespace: string; name: string };
  /** For the hop `policy`. */
  policies?: string[];
  /** It is the balancer's or the controller's, which many applications may share. */
  isShared?: true;
  /** A prober on another node can place it better. */
  isUnsure?: boolean;
  /** Nothing shows that it is a fault, or whose it is, so it pages nobody. The summary says why. */
  isOpenQuestion?: boolean;
  /** Every controller pod times out on backends that answer directly. Only other applications can tell whose fault that is. */
  isStuck?: boolean;
  /** No other namespace uses the controller, so the alert is this team's. */
  isOnlyUser?: boolean;
  /** All failures at the front pass through it, and `words` then names only the hop. */
  carriesFailures?: true;
}
