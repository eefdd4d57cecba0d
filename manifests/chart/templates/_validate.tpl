{{/*
Refuses the settings that no agent would start with, as far as a template can tell. values.schema.json checks the
types; the values are checked here, where a message can say what to write. Nothing here may be stricter than the agent.
No message shows a URL or a header's value, which may hold a secret.
*/}}

{{/* Takes the root. */}}
{{- define "pathprobe.validate" -}}
{{- $settings := .Values.settings }}
{{- if eq (int $settings.httpPort) (int $settings.echoPort) }}
  {{- fail "settings.httpPort and settings.echoPort are the same; use two different ports" }}
{{- end }}

{{- $interval := include "pathprobe.duration" (list "settings.interval" ($settings.interval | default "5s") "100ms" "1h") }}
{{- $window := include "pathprobe.duration" (list "settings.window" ($settings.window | default "60s") "100ms" "24h") }}
{{- if lt (int64 $window) (int64 $interval) }}
  {{- fail "settings.window is shorter than settings.interval; use a window of several intervals" }}
{{- end }}
{{- range $key, $value := pick $settings "connectTimeout" "replyTimeout" "httpTimeout" }}
  {{- $_ := include "pathprobe.duration" (list (print "settings." $key) $value "10ms" "60s") }}
{{- end }}

{{- $paths := "service_vip api_endpoint hairpin node_ip pod dns dns_endpoint service service_hairpin mtu custom service_backend dns_pair dns_upstream dns_fresh bulk idle kubelet webhook aggregated_api node_port new_pods" }}
{{- range $key, $suffixes := dict "disable" "ipv4 ipv6" "acknowledge" "tcp udp icmp http https" }}
  {{- $pattern := printf `(?i)^(%s)\s*(/\s*(%s))?$` (replace " " "|" $paths) (replace " " "|" $suffixes) }}
  {{- $use := printf "a path (%s), alone or with \"/\" and one of %s" (replace " " ", " $paths) (replace " " ", " $suffixes) }}
  {{- include "pathprobe.eachMatches" (list (print "settings." $key) (get $settings $key) $pattern $use) }}
{{- end }}

{{- $name := `^[\w-]+(\.[\w-]+)*\.?$` }}
{{- range $key := list "dnsNames" "clusterDomain" }}
  {{- include "pathprobe.eachMatches" (list (print "settings." $key) (get $settings $key) $name "a DNS name, as example.com") }}
{{- end }}
{{- with $settings.apiLoadBalancer }}
  {{- include "pathprobe.matches" (list "settings.apiLoadBalancer" . `(?i)^(https://[\w.:%\[\]-]+/?|[\w.:%\[\]-]+)$` "a host name or address with an optional port, as api.example.com:6443") }}
{{- end }}

{{- $services := $settings.services }}
{{- if kindIs "slice" $services }}
  {{- $services = list }}
  {{- range $settings.services }}
    {{- if kindIs "map" . }}
      {{- $services = append $services .name }}
    {{- else }}
      {{- $services = append $services . }}
    {{- end }}
  {{- end }}
{{- end }}
{{- include "pathprobe.eachMatches" (list "settings.services" $services `^[a-z0-9-]{1,63}/[a-z0-9-]{1,63}:[a-z0-9-]{1,63}$` "namespace/name:port, as shop/cart:8080 or shop/cart:http") }}

{{- $names := list }}
{{- range $index, $check := $settings.custom }}
  {{- $at := printf "settings.custom[%d]" $index }}
  {{- if has (trim $check.name) $names }}
    {{- fail (printf "%s.name: %q is used twice; each check needs its own name" $at $check.name) }}
  {{- end }}
  {{- $names = append $names (trim $check.name) }}
  {{- include "pathprobe.validateKeys" (list $at $check) }}
  {{- include "pathprobe.validateCheck" (list $at $check) }}
  {{- include "pathprobe.validateHttp" (list $at $check) }}
  {{- include "pathprobe.validateLabels" (list $at $check.labels ($.Values.prometheusRule).clusterLabel) }}
{{- end }}
{{- end }}

{{/* Takes the place, the text, a pattern, and what to use instead. */}}
{{- define "pathprobe.matches" -}}
{{- if not (regexMatch (index . 2) (trim (index . 1))) }}
  {{- $shown := regexReplaceAll `(?s)^.*@` (index . 1) "***@" }}
  {{- fail (printf "%s: %q is not allowed; use %s" (first .) $shown (last .)) }}
{{- end }}
{{- end }}

{{/* The same for a list, or for a text with commas between its items. */}}
{{- define "pathprobe.eachMatches" -}}
{{- $items := index . 1 | default list }}
{{- if kindIs "string" $items }}
  {{- $items = splitList "," $items }}
{{- end }}
{{- range $item := $items }}
  {{- if trim $item }}
    {{- include "pathprobe.matches" (list (first $) $item (index $ 2) (last $)) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Takes a duration, and gives its milliseconds, or -1 for an unknown unit. */}}
{{- define "pathprobe.milliseconds" -}}
{{- $units := dict "ms|msecs?|milliseconds?" 1 "s|secs?|seconds?" 1000 "m|mins?|minutes?" 60000 "h|hrs?|hours?" 3600000 "d|days?" 86400000 }}
{{- $parts := regexFindAll "[0-9.]+ *[a-z]+" (lower .) -1 }}
{{- $total := 0.0 }}
{{- $known := 0 }}
{{- range $part := $parts }}
  {{- range $unit, $factor := $units }}
    {{- if regexMatch (printf "^[0-9.]+ *(%s)$" $unit) $part }}
      {{- $total = addf $total (mulf (regexFind "[0-9.]+" $part) $factor) }}
      {{- $known = add1 $known }}
    {{- end }}
  {{- end }}
{{- end }}
{{- ternary (round $total 0 | int64) -1 (eq (int $known) (len $parts)) }}
{{- end }}

{{/* Takes the place, a duration, and the least and the most that it may be. Gives its milliseconds. */}}
{{- define "pathprobe.duration" -}}
{{- $ms := include "pathprobe.milliseconds" (index . 1) | int64 }}
{{- $least := include "pathprobe.milliseconds" (index . 2) | int64 }}
{{- $most := include "pathprobe.milliseconds" (index . 3) | int64 }}
{{- if or (lt $ms $least) (gt $ms $most) }}
  {{- fail (printf "%s: %q is not allowed; use a duration from %s to %s, written like 500ms, 5s or 1m30s" (first .) (index . 1) (index . 2) (index . 3)) }}
{{- end }}
{{- $ms }}
{{- end }}
