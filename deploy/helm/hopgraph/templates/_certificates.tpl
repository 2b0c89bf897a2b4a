{{/* These take (list $ KEY), where KEY is serverTls or nodeTls. */}}

{{/* Parted by spaces. Wildcards let the number of nodes change under the same certificate. */}}
{{- define "hopgraph.certificateNames" -}}
{{- $root := first . -}}
{{- $name := include "hopgraph.name" $root -}}
{{- $names := list -}}
{{- if eq (last .) "serverTls" -}}
{{- $short := printf "%s.%s" $name $root.Release.Namespace -}}
{{- /* Loopback is for `kubectl port-forward`. */ -}}
{{- $names = list (include "hopgraph.host" $root) (print $short ".svc") $short $name "localhost" "127.0.0.1" -}}
{{- $names = concat $names $root.Values.certificates.extraNames -}}
{{- else -}}
{{- /* etcd admits a peer only if a name of its certificate resolves to its address. */ -}}
{{- range list "storage" "etcd" -}}
{{- $domain := include "hopgraph.domain" (list $root .) -}}
{{- $names = concat $names (list $domain (print "*." $domain)) -}}
{{- end -}}
{{- end -}}
{{ join " " $names }}
{{- end }}

{{/* Changes whenever the certificate must be issued anew. */}}
{{- define "hopgraph.issue" -}}
{{- $values := (first .).Values.certificates -}}
{{ list (include "hopgraph.certificateNames" .) $values.days $values.generation | toJson | sha256sum | trunc 16 }}
{{- end }}
