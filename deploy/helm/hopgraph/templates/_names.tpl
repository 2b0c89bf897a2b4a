{{/* Templates that concern one component take (list $ COMPONENT). */}}

{{/* Short enough for the longest suffix, and for the labels that controllers derive from that. */}}
{{- define "hopgraph.name" -}}
{{- $name := ternary .Release.Name (printf "%s-hopgraph" .Release.Name) (contains "hopgraph" .Release.Name) -}}
{{- if not (regexMatch "^[a-z][-a-z0-9]{0,43}$" $name) -}}
{{- fail (printf "%s must start with a letter, have no dot and at most 44 characters; choose another release name" $name) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{- define "hopgraph.componentName" -}}
{{ include "hopgraph.name" (first .) }}-{{ last . }}
{{- end }}

{{- define "hopgraph.selector" -}}
app.kubernetes.io/name: hopgraph
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "hopgraph.labels" -}}
{{- $root := first . -}}
{{ include "hopgraph.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{/* The metadata of an object that is named after its component. */}}
{{- define "hopgraph.metadata" -}}
name: {{ include "hopgraph.componentName" . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "hopgraph.labels" . | nindent 2 }}
{{- end }}

{{/* The name of the Service that clients use. */}}
{{- define "hopgraph.host" -}}
{{ include "hopgraph.name" . }}.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end }}

{{/* The name of a headless Service. Each of its pods has a name under this one. */}}
{{- define "hopgraph.domain" -}}
{{- $root := first . -}}
{{ include "hopgraph.componentName" . }}.{{ $root.Release.Namespace }}.svc.{{ $root.Values.clusterDomain }}
{{- end }}

{{- define "hopgraph.etcdAddresses" -}}
{{- $addresses := .Values.etcd.external -}}
{{- if not $addresses -}}
{{- $etcd := list . "etcd" -}}
{{- range until (int .Values.etcd.members) -}}
{{- $addresses = append $addresses (printf "%s-%d.%s:2379" (include "hopgraph.componentName" $etcd) . (include "hopgraph.domain" $etcd)) -}}
{{- end -}}
{{- end -}}
{{ join "," $addresses }}
{{- end }}

{{/* The components that keep running, parted by spaces. */}}
{{- define "hopgraph.components" -}}
coordinator storage{{ if not .Values.etcd.external }} etcd{{ end }}
{{- end }}

{{/* Takes (list $ KEY), with a key of .Values.secrets. */}}
{{- define "hopgraph.secretName" -}}
{{- $root := first . -}}
{{ get $root.Values.secrets (last .) | default (include "hopgraph.componentName" (list $root (kebabcase (last .)))) }}
{{- end }}
