{{- if .Values.networkPolicy.enabled }}
{{- $values := .Values.networkPolicy }}
{{- $components := include "hopgraph.components" . | splitList " " }}
{{- if .Values.backup.enabled }}
{{- $components = append $components "backup" }}
{{- end }}
{{- if and .Values.monitoring.podMonitors (not $values.scrapers) }}
{{- fail "monitoring.podMonitors needs networkPolicy.scrapers, or Prometheus cannot reach the pods" }}
{{- end }}
{{- /* Who calls whom, and on which port. */}}
{{- $routes := list
  (list "backup" "coordinator" 9080)
  (list "coordinator" "storage" 7080)
  (list "storage" "storage" 7080)
  (list "coordinator" "etcd" 2379)
  (list "storage" "etcd" 2379)
  (list "etcd" "etcd" 2379)
  (list "etcd" "etcd" 2380) }}
{{- $metricsPorts := dict "coordinator" 8080 "storage" 8080 "etcd" 2381 }}

{{- range $component := $components }}
{{- $ingress := list }}
{{- $egress := list (dict "ports" (list (dict "port" 53 "protocol" "UDP") (dict "port" 53 "protocol" "TCP"))) }}
{{- range $routes }}
{{- $caller := index . 0 }}
{{- $callee := index . 1 }}
{{- $ports := list (dict "port" (index . 2)) }}
{{- if and (eq $component $callee) (has $caller $components) }}
{{- $ingress = append $ingress (dict "ports" $ports "from" (include "hopgraph.peers" (list $ $caller) | fromYamlArray)) }}
{{- end }}
{{- if and (eq $component $caller) (has $callee $components) }}
{{- $egress = append $egress (dict "ports" $ports "to" (include "hopgraph.peers" (list $ $callee) | fromYamlArray)) }}
{{- end }}
{{- end }}
{{- /* A rule without peers would admit everyone. */}}
{{- if and $values.scrapers (hasKey $metricsPorts $component) }}
{{- $ingress = append $ingress (dict "ports" (list (dict "port" (get $metricsPorts $component))) "from" $values.scrapers) }}
{{- end }}
{{- if eq $component "coordinator" }}
{{- with $values.clients }}
{{- $ingress = append $ingress (dict "ports" (list (dict "port" 8080) (dict "port" 9080)) "from" .) }}
{{- end }}
{{- $egress = concat $egress $values.coordinatorEgress }}
{{- end }}
{{- if ne $component "backup" }}
{{- /* A policy cannot name a host, so an external etcd is known by its ports alone. */}}
{{- range $.Values.etcd.external }}
{{- $egress = append $egress (dict "ports" (list (dict "port" (splitList ":" . | last | atoi)))) | uniq }}
{{- end }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "hopgraph.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "hopgraph.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- with $ingress }}
  ingress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  egress:
    {{- toYaml $egress | nindent 4 }}
{{- end }}
{{- end }}

{{- define "hopgraph.peers" -}}
- podSelector:
    matchLabels:
      {{- include "hopgraph.selector" . | nindent 6 }}
{{- end }}
