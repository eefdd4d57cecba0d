import { PORTS } from './world.ts';

/** The program that listens where a flow ends, if any. */
export function listenerOf({ server, port }) {
  switch (port) {
    case PORTS.echo:
    case PORTS.http:
      return server.agent && server.agent.state !== 'stopped' ? 'agent' : undefined;
    case PORTS.kubelet:
      return server.net === 'host' ? 'kubelet' : undefined;
    case PORTS.nodePort:
      return server.net === 'host' ? 'proxy' : undefined;
    case PORTS.redirect:
      return server.net === 'host' && server.node.redirects ? 'api' : undefined;
    case PORTS.api:
      return server.program === 'api' ? 'api' : undefined;
    case PORTS.dns:
      if (server.net === 'host') return server.node.cache ? 'cache' : undefined;
      return server.program === 'dns' || server.program === 'resolver' ? server.program : undefined;
    default:
      if (server.program === 'app') return server.listensOn === port ? 'app' : undefined;
      return server.program === 'web' || server.program === 'database' ? server.program : undefined;
  }
}

/**
 * What is wrong with the program at the end of a flow, if anything: it is `closed`, or `silent` while its kernel still
 * accepts, or it answers with a failure, `{ reason, message, details, afterMs }`.
 */
export function troubleAt(world, flow) {
  if (!flow.server) return 'closed';
  const program = listenerOf(flow);
  if (!program) return 'closed';
  if (program === 'agent' && flow.server.agent.state === 'paused') return 'silent';
  for (const fault of world.faults) {
    const trouble = fault.answers?.(flow, program);
    if (trouble) return trouble;
  }
  return undefined;
}
