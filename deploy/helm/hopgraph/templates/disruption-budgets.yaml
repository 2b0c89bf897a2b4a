{{- range include "hopgraph.components" . | splitList " " }}
{{- $self := list $ . }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "hopgraph.metadata" $self | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "hopgraph.selector" $self | nindent 6 }}
{{- end }}
