// What the tests with a real Alertmanager share.
import { inRepo } from './helm.ts';

export const RECEIVER = inRepo('test/manifests/webhook-receiver.js');

export const alertmanagerFlags = (config: string, storage: string, port: number) => [
  `--config.file=${config}`,
  `--storage.path=${storage}`,
  `--web.listen-address=127.0.0.1:${port}`,
  '--log.level=warn',
  // Gossip would listen on every address.
  '--cluster.listen-address=',
];

/** The part of prometheus.yml that names the Alertmanager. */
export const sendingTo = (port: number) => ({
  alerting: { alertmanagers: [{ static_configs: [{ targets: [`127.0.0.1:${port}`] }] }] },
});

/** From the receiver's output, whose last line may not be whole yet. `firing` and `resolved` list the subjects. */
export function readNotifications(output: string) {
  return output
    .split('\n')
    .slice(0, -1)
    .map((line) => {
      const notification = JSON.parse(line);
      const subjects = (wanted: string) =>
        notification.alerts
          .filter(({ status }) => status === wanted)
          .map(({ labels }) => labels.subject)
          .sort();
      const { cause } = notification.groupLabels;
      return { ...notification, cause, firing: subjects('firing'), resolved: subjects('resolved') };
    });
}

export const alertAbout = (notification, subject: string) =>
  notification.alerts.find(({ labels }) => labels.subject === subject);
