{{- $values := .Values.monitoring }}
{{- if $values.dashboard -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "hopgraph.metadata" (list . "dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  hopgraph.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}

{{- if $values.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "hopgraph.metadata" (list . "alerts") | nindent 2 }}
    {{- with $values.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- .Files.Get "files/alerts.yml" | trim | nindent 2 }}
{{- end }}

{{- if $values.podMonitors }}
{{- range $component := include "hopgraph.components" . | splitList " " }}
{{- $self := list $ $component }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "hopgraph.metadata" $self | nindent 2 }}
    {{- with $values.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "hopgraph.selector" $self | nindent 6 }}
  podMetricsEndpoints:
    - relabelings:
        # The alerts find a lost target by this job, and name it by its instance.
        - {action: replace, targetLabel: job, replacement: hopgraph-{{ $component }}}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_namespace, __meta_kubernetes_pod_name], separator: /}
      {{- if eq $component "etcd" }}
      port: metrics
      {{- else }}
      {{- $isStorage := eq $component "storage" }}
      port: https
      scheme: https
      authorization:
        credentials:
          name: {{ include "hopgraph.secretName" (list $ "credentials") }}
          key: metrics-token
      tlsConfig:
        serverName: {{ ternary (include "hopgraph.domain" $self) (include "hopgraph.host" $) $isStorage }}
        ca:
          secret:
            name: {{ include "hopgraph.secretName" (list $ (ternary "nodeTls" "serverTls" $isStorage)) }}
            key: ca.crt
      {{- end }}
{{- end }}
{{- end }}
