{{- if and (include "pathprobe.scc" .) .Values.rbac.create (not (.Values.openshift).existingScc) }}
# restricted-v2 plus the host's network, with no capability and fewer kinds of volume.
# Whoever may use every SCC, as many of OpenShift's operators may, can have a pod admitted under this one. So it
# has the lowest priority, and changes nothing in a pod that the built-in hostnetwork-v2 would not change too.
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata:
  name: {{ include "pathprobe.scc" . }}
  labels:
    {{- include "pathprobe.labels" (list .) | nindent 4 }}
priority: 0
allowHostNetwork: true
# On the host's network every container port is a host port.
allowHostPorts: true
allowHostDirVolumePlugin: false
allowHostIPC: false
allowHostPID: false
allowPrivilegedContainer: false
allowPrivilegeEscalation: false
allowedCapabilities: []
defaultAddCapabilities: []
requiredDropCapabilities: [ALL]
# The agents ask for a read-only root themselves. Here it would be forced on those operators' pods, and break them.
readOnlyRootFilesystem: false
runAsUser: {type: MustRunAsRange}
seLinuxContext: {type: MustRunAs}
fsGroup: {type: MustRunAs}
supplementalGroups: {type: RunAsAny}
seccompProfiles: [runtime/default]
{{- $volumes := list "configMap" "projected" "secret" }}
{{- range $volume := .Values.extraVolumes }}
{{- range list "csi" "downwardAPI" "emptyDir" "ephemeral" "persistentVolumeClaim" }}
{{- if hasKey $volume . }}
{{- $volumes = append $volumes . }}
{{- end }}
{{- end }}
{{- end }}
volumes: {{ $volumes | uniq | sortAlpha | toJson }}
{{- end }}
