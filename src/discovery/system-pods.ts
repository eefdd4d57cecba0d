import type { SystemPod } from '../model/system-pod.ts';
import { statusOf } from './api/errors.ts';
import { cached, getIfThere, list } from './api/lists.ts';
import { type Context, jittered } from './context.ts';
import { NodeTasks } from './node-tasks.ts';
import { inNamespace } from './objects/fields.ts';
import { readSystemPod } from './objects/system-pod.ts';
import { Task } from './task.ts';

const REFRESH_MS = 30_000;
const MOST = { replicas: 3, onNode: 4 };
/** The key of this node's pods. The others are `NAMESPACE/NAME`. */
const OWN_NODE = '';
/** The pods of DaemonSets have the first label, and a kube-proxy that is a static pod the second. */
const SELECTORS = ['pod-template-generation', 'component=kube-proxy,!pod-template-generation'];
const PROXY = /^(openshift-)?kube-proxy-/;
const PLUGIN =
  /^(rke2-|kube-)?(calico-node|canal|cilium(?!-envoy|-node-init)|anetd|netd|flannel|aws-node(?!-termination)|azure-cns|ovnkube-node|sdn|antrea-agent|weave-net|router|ovn-cni|kindnet|multus|terway)-/;

interface Followed {
  task: Task;
  pods: SystemPod[];
}

/** The pods of this node's network plugin and kube-proxy, and of DNS replicas, for as long as a finding is about them. */
export class SystemPods {
  readonly #context: Context;
  readonly #followed = new NodeTasks<Followed>(1 + MOST.replicas, (key) => this.#follow(key));

  constructor(context: Context) {
    this.#context = context;
  }

  /** `replicas` are given as `NAMESPACE/NAME`, and the first few count. */
  update(ownNode: boolean, replicas: string[]): void {
    this.#followed.want([...(ownNode ? [OWN_NODE] : []), ...replicas.slice(0, MOST.replicas)]);
  }

  read(): SystemPod[] | undefined {
    const all = this.#followed.wanted().flatMap(([, { pods }]) => pods);
    return all.length > 0 ? all : undefined;
  }

  stop(): void {
    this.#followed.stop();
  }

  #follow(key: string): Followed {
    const followed: Followed = {
      pods: [],
      task: new Task(this.#context, {
        what: 'the pods that a finding is about',
        needs: 'get and list on pods in all namespaces',
        run: async (signal) => {
          try {
            followed.pods = await (key === OWN_NODE ? this.#onOwnNode(signal) : this.#replica(key, signal));
          } catch (error) {
            // The right may have been withdrawn on purpose, and the finding does without these lines.
            if (statusOf(error) === 403) return;
            throw error;
          }
          return jittered(REFRESH_MS * this.#context.stretch());
        },
      }),
    };
    return followed;
  }

  async #onOwnNode(signal: AbortSignal): Promise<SystemPod[]> {
    const { client, node } = this.#context;
    const found: SystemPod[] = [];
    for (const labelSelector of SELECTORS) {
      const query = cached({ path: '/api/v1/pods', params: { fieldSelector: `spec.nodeName=${node}`, labelSelector } });
      for (const pod of (await list(client, query, readSystemPod, signal)).items) {
        if (PROXY.test(pod.name)) found.unshift({ ...pod, role: 'proxy' });
        else if (PLUGIN.test(pod.name)) found.push({ ...pod, role: 'plugin' });
      }
      if (found[0]?.role === 'proxy') break;
    }
    return found.slice(0, MOST.onNode);
  }

  async #replica(key: string, signal: AbortSignal): Promise<SystemPod[]> {
    const [namespace = '', name = ''] = key.split('/');
    const query = cached({ path: `${inNamespace('/api/v1', namespace, 'pods')}/${encodeURIComponent(name)}` });
    const pod = await getIfThere(this.#context.client, query, readSystemPod, signal);
    return pod ? [{ ...pod, role: 'dns' }] : [];
  }
}
