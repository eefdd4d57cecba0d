{{/* The part of _validate.tpl that is about one custom check. Each takes the check's place first. */}}

{{- define "pathprobe.validateKeys" -}}
{{- $at := first . }}
{{- $check := last . }}
{{- $type := replace "https" "http" $check.type }}
{{- $common := list "name" "type" "interval" "cron" "timeout" "variant" "family" "mustFail" "severity" "labels" }}
{{- $required := get (dict "tcp" (list "host" "port") "icmp" (list "host") "http" (list "url") "dns" (list "query")) $type }}
{{- $optional := get (dict "http" (list "method" "headers" "expectStatus" "expectText" "caFile") "dns" (list "recordType" "server" "expect")) $type }}
{{- $own := concat $required ($optional | default list) }}
{{- range $key, $_ := $check }}
  {{- if not (has $key (concat $common $own)) }}
    {{- fail (printf "%s.%s: a check of type %s has no such key; its own keys are %s" $at $key $check.type (join ", " $own)) }}
  {{- end }}
{{- end }}
{{- range $key := $required }}
  {{- if not (get $check $key) }}
    {{- fail (printf "%s.%s: a check of type %s needs this key" $at $key $check.type) }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "pathprobe.validateCheck" -}}
{{- $at := first . }}
{{- $check := last . }}
{{- include "pathprobe.matches" (list (print $at ".name") $check.name `^[\pL\d][\pL\d_. \x{a0}-]{0,62}$` `at most 63 letters, digits, spaces, ".", "_" and "-"`) }}
{{- if and $check.cron $check.interval }}
  {{- fail (printf "%s.cron: give either interval or cron, not both" $at) }}
{{- end }}
{{- with $check.cron }}
  {{- include "pathprobe.validateCron" (list (print $at ".cron") .) }}
{{- end }}
{{- with $check.interval }}
  {{- $_ := include "pathprobe.duration" (list (print $at ".interval") . "100ms" "24h") }}
{{- end }}
{{- with $check.timeout }}
  {{- $_ := include "pathprobe.duration" (list (print $at ".timeout") . "10ms" "10s") }}
{{- end }}
{{- $ipv6 := `\[?[0-9a-fA-F]*:[0-9a-fA-F]*:[\w.:%-]*\]?` }}
{{- with $check.host }}
  {{- include "pathprobe.matches" (list (print $at ".host") . (printf `^(\[?[\w.-]+\]?|%s)$` $ipv6) "a host name or an IP address, with no port") }}
{{- end }}
{{- with $check.query }}
  {{- include "pathprobe.matches" (list (print $at ".query") . `^[\w-]+(\.[\w-]+)*\.?$` "a DNS name, as example.com") }}
{{- end }}
{{- with $check.server }}
  {{- include "pathprobe.matches" (list (print $at ".server") . (printf `^(\[?[0-9.]+\]?|%s)(:[0-9]+)?$` $ipv6) "an IP address with an optional port, as 10.0.0.1:53") }}
{{- end }}
{{- include "pathprobe.eachMatches" (list (print $at ".expect") $check.expect (printf `^(\[?[0-9.]+\]?|%s)$` $ipv6) "an IPv4 or IPv6 address, with no port") }}
{{- end }}

{{/* It checks the count of the fields, their characters and their plain numbers. The agent checks the rest. */}}
{{- define "pathprobe.validateCron" -}}
{{- $text := last . | trim }}
{{- $fields := regexSplit `[\s\pZ]+` $text -1 }}
{{- if eq (len $fields) 5 }}
  {{- $fields = prepend $fields "0" }}
{{- end }}
{{- $valid := and (eq (len $fields) 6) (regexMatch `^[a-zA-Z0-9*/,#?-]+$` (join "" $fields)) }}
{{- if $valid }}
  {{- range $index, $most := list 59 59 23 31 12 }}
    {{- range $item := index $fields $index | splitList "," }}
      {{- $isTooLarge := and (regexMatch "^[0-9]+$" $item) (gt (atoi $item) $most) }}
      {{- $isWordForTime := and (lt $index 3) (regexMatch "^[a-zA-Z]" $item) }}
      {{- if or $isTooLarge $isWordForTime }}
        {{- $valid = false }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if not (or $valid (regexMatch "(?i)^@(yearly|annually|monthly|weekly|daily|midnight|hourly)$" $text)) }}
  {{- fail (printf `%s: %q is not allowed; use a cron expression of five fields, or six with seconds first, as "*/5 * * * *"` (first .) $text) }}
{{- end }}
{{- end }}

{{- define "pathprobe.validateHttp" -}}
{{- $at := first . }}
{{- $check := last . }}
{{- $url := $check.url | default "" | trim | lower }}
{{- if and $check.url (not (regexMatch `^https?://\S+$` $url)) }}
  {{- fail (printf "%s.url: check %q needs a URL that starts with http:// or https:// and has no spaces" $at $check.name) }}
{{- end }}
{{- if and $check.caFile (not (hasPrefix "https:" $url)) }}
  {{- fail (printf "%s.caFile: it needs an https:// URL" $at) }}
{{- end }}
{{- if and $check.expectText (eq ($check.method | default "GET" | upper) "HEAD") }}
  {{- fail (printf "%s.expectText: the answer to a HEAD request has no text; use GET" $at) }}
{{- end }}
{{- range $name, $value := $check.headers }}
  {{- if not (regexMatch `^[a-zA-Z0-9][\w.-]{0,99}$` $name) }}
    {{- fail (printf `%s.headers: a header is not of the form "Name: value"` $at) }}
  {{- end }}
  {{- if has (lower $name) (list "connection" "content-length" "expect" "keep-alive" "transfer-encoding" "upgrade") }}
    {{- fail (printf "%s.headers: pathprobe sets %s itself; remove it" $at $name) }}
  {{- end }}
  {{- if not (regexMatch `^[\t -~]*$` (trim $value)) }}
    {{- fail (printf "%s.headers: the value of %s must be one line of ASCII characters" $at $name) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Takes the place, the labels, and the name of the cluster label. */}}
{{- define "pathprobe.validateLabels" -}}
{{- $reserved := splitList " " "alertname alertstate app_kubernetes_io_component cause check cluster component container controller_revision_hash destination_zone endpoint family instance job kubernetes_pod_name le namespace network node path pod pod_template_generation protocol quantile reason severity source_node source_zone subject subject_node summary target variant version" }}
{{- range $name, $_ := index . 1 }}
  {{- if or (has $name (append $reserved (last $))) (hasPrefix "__" $name) }}
    {{- fail (printf "%s.labels.%s: pathprobe or Prometheus sets this label; use another name, such as team" (first $) $name) }}
  {{- end }}
{{- end }}
{{- end }}
