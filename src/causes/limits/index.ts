import type { Cause } from '../../engine/explain/cause.ts';
import conntrackRunningOut from './conntrack_running_out.ts';
import localPortsRunningOut from './local_ports_running_out.ts';
import neighbourTableFull from './neighbour_table_full.ts';
import neighbourTableRunningOut from './neighbour_table_running_out.ts';
import nicAllowanceExceeded from './nic_allowance_exceeded.ts';
import nicConntrackRunningOut from './nic_conntrack_running_out.ts';
import podAddressesRunningOut from './pod_addresses_running_out.ts';

/** The causes about what a node can run out of. */
export const LIMIT_CAUSES: Cause[] = [
  conntrackRunningOut,
  localPortsRunningOut,
  neighbourTableFull,
  neighbourTableRunningOut,
  nicAllowanceExceeded,
  nicConntrackRunningOut,
  podAddressesRunningOut,
];
