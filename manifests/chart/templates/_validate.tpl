{{/*
values.schema.json checks each setting. Here is what a schema cannot do: compare two values, or add up a duration.
Nothing here may be stricter than the agent.
*/}}

{{/* Takes the root. */}}
{{- define "pathprobe.validate" -}}
{{- $settings := .Values.settings }}
{{- if eq (int $settings.httpPort) (int $settings.echoPort) }}
  {{- fail "settings.httpPort and settings.echoPort are the same; use two different ports" }}
{{- end }}

{{- $interval := include "pathprobe.duration" (list "settings.interval" ($settings.interval | default "25s") "100ms" "1h") }}
{{- $window := include "pathprobe.duration" (list "settings.window" ($settings.window | default "5m") "100ms" "24h") }}
{{- if and $settings.interval (lt (int64 $window) (int64 $interval)) }}
  {{- fail "settings.window is shorter than settings.interval; use a window of several intervals" }}
{{- end }}
{{- range $key, $value := pick $settings "connectTimeout" "replyTimeout" "httpTimeout" }}
  {{- $_ := include "pathprobe.duration" (list (print "settings." $key) $value "10ms" "60s") }}
{{- end }}

{{- $names := list }}
{{- $clusterLabel := (.Values.prometheusRule).clusterLabel | default "" }}
{{- range $index, $check := $settings.custom }}
  {{- $at := printf "settings.custom[%d]" $index }}
  {{- if has (trim $check.name) $names }}
    {{- fail (printf "%s.name: %q is used twice; each check needs its own name" $at $check.name) }}
  {{- end }}
  {{- $names = append $names (trim $check.name) }}
  {{- with $check.interval }}
    {{- $_ := include "pathprobe.duration" (list (print $at ".interval") . "100ms" "24h") }}
  {{- end }}
  {{- with $check.timeout }}
    {{- $_ := include "pathprobe.duration" (list (print $at ".timeout") . "10ms" "10s") }}
  {{- end }}
  {{- if hasKey ($check.labels | default dict) $clusterLabel }}
    {{- fail (printf "%s.labels.%s: pathprobe or Prometheus sets this label; use another name, such as team" $at $clusterLabel) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Takes a duration, and gives its milliseconds. The schema has checked its units. */}}
{{- define "pathprobe.milliseconds" -}}
{{- $units := dict "ms" 1 "mil" 1 "s" 1000 "m" 60000 "h" 3600000 "d" 86400000 }}
{{- $total := 0.0 }}
{{- range $part := regexFindAll "[0-9.]+ *[a-z]+" (lower .) -1 }}
  {{- $total = addf $total (mulf (regexFind "[0-9.]+" $part) (get $units (regexFind "ms|mil|[smhd]" $part))) }}
{{- end }}
{{- round $total 0 | int64 }}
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
