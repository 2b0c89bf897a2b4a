{{/* What all pods share, as a template up to the middle of its spec. */}}
{{- define "hopgraph.pod" -}}
{{- $root := first . -}}
{{- $values := get $root.Values (last .) -}}
metadata:
  labels:
    {{- include "hopgraph.labels" . | nindent 4 }}
  annotations:
    {{- /* Certificates are read at the start, so new ones must replace the pods. */}}
    hopgraph/certificates: {{ include "hopgraph.issue" (list $root (ternary "nodeTls" "serverTls" (has (last .) (list "storage" "etcd")))) | quote }}
    {{- with $values.podAnnotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  automountServiceAccountToken: false
  {{- /* Their variables could pass for settings of hopgraph or etcd. */}}
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  {{- with $root.Values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- range $key, $value := pick $values "nodeSelector" "tolerations" "priorityClassName" }}
  {{- if $value }}
  {{ $key }}: {{ toJson $value }}
  {{- end }}
  {{- end }}
  {{- with $values.antiAffinity }}
  {{- $peers := dict "matchLabels" (include "hopgraph.selector" $ | fromYaml) }}
  {{- $apart := dict "topologyKey" "kubernetes.io/hostname" "labelSelector" $peers }}
  affinity:
    podAntiAffinity:
      {{ . }}DuringSchedulingIgnoredDuringExecution:
        - {{ ternary $apart (dict "weight" 100 "podAffinityTerm" $apart) (eq . "required") | toYaml | indent 10 | trim }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        {{- toYaml $peers | nindent 8 }}
  {{- end }}
{{- end }}

{{- define "hopgraph.container" -}}
{{- $root := first . -}}
name: {{ last . }}
image: {{ printf "%s:%s" $root.Values.image.repository ($root.Values.image.tag | default $root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $root.Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
resources:
  {{- toYaml (get $root.Values (last .)).resources | nindent 2 }}
{{- end }}

{{- define "hopgraph.podName" -}}
name: POD_NAME
valueFrom:
  fieldRef: {fieldPath: metadata.name}
{{- end }}

{{/* The options that coordinators and storage nodes share, and then the component's settings. */}}
{{- define "hopgraph.nodeOptions" -}}
{{- $root := first . -}}
- {{ printf "--etcd=%s" (include "hopgraph.etcdAddresses" $root) | quote }}
- --http=0.0.0.0:8080
- --node-cert=/etc/hopgraph/node-tls/tls.crt
- --node-key=/etc/hopgraph/node-tls/tls.key
- --node-ca=/etc/hopgraph/node-tls/ca.crt
- --metrics-token-file=/etc/hopgraph/credentials/metrics-token
- --log-format={{ $root.Values.logFormat }}
{{- range $name, $setting := (get $root.Values (last .)).settings }}
{{- range ternary $setting (list $setting) (kindIs "slice" $setting) }}
{{- /* Through JSON a large number keeps its digits, and "$$" stops Kubernetes from expanding. */}}
- {{ printf "--%s=%s" $name (ternary . (toJson .) (kindIs "string" .)) | replace "$" "$$" | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* /health fails on all pods while etcd is away, so only /live may cause a restart. */}}
{{- define "hopgraph.probes" -}}
startupProbe:
  httpGet: {path: /live, port: https, scheme: HTTPS}
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 90
livenessProbe:
  httpGet: {path: /live, port: https, scheme: HTTPS}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /health, port: https, scheme: HTTPS}
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: 3
{{- end }}

{{/* For the readiness probe of a pod that others find by its name. */}}
{{- define "hopgraph.dnsDelay" -}}
# DNS may give out the pod's old address for 30 s. Until then, neither a rollout nor an eviction
# may count on this one.
initialDelaySeconds: 35
{{- end }}

{{/* Takes (list $ KEY FILE…), with a key of .Values.secrets. The pod gets only those files. */}}
{{- define "hopgraph.secretVolume" -}}
name: {{ kebabcase (index . 1) }}
secret:
  secretName: {{ include "hopgraph.secretName" (slice . 0 2) }}
  defaultMode: 288 # 0440
  items:
    {{- range slice . 2 }}
    - {key: {{ . }}, path: {{ . }}}
    {{- end }}
{{- end }}

{{/* Takes a `volume` of the values. */}}
{{- define "hopgraph.claim" -}}
accessModes: [ReadWriteOnce]
{{- with .storageClass }}
storageClassName: {{ quote . }}
{{- end }}
resources:
  requests: {storage: {{ quote .size }}}
{{- end }}

{{/* A StatefulSet's spec but for its replicas and template. */}}
{{- define "hopgraph.statefulSet" -}}
serviceName: {{ include "hopgraph.componentName" . }}
# None is ready before a majority of etcd runs, so they must not wait for each other.
podManagementPolicy: Parallel
selector:
  matchLabels:
    {{- include "hopgraph.selector" . | nindent 4 }}
volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      {{- include "hopgraph.claim" (get (first .).Values (last .)).volume | nindent 6 }}
{{- end }}

{{/* A headless Service but for its ports. */}}
{{- define "hopgraph.headlessService" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "hopgraph.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  # The pods must find each other to become ready.
  publishNotReadyAddresses: true
  selector:
    {{- include "hopgraph.selector" . | nindent 4 }}
{{- end }}
