{{- $self := list . "coordinator" }}
{{- $values := .Values.coordinator -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "hopgraph.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "hopgraph.labels" $self | nindent 4 }}
  {{- with $values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $values.service.type }}
  selector:
    {{- include "hopgraph.selector" $self | nindent 4 }}
  ports:
    - {name: https, port: 8080, targetPort: https}
    - {name: tls-grpc, port: 9080, targetPort: grpc}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "hopgraph.metadata" $self | nindent 2 }}
spec:
  {{- if not $values.autoscaler.enabled }}
  replicas: {{ $values.pods }}
  {{- end }}
  strategy:
    {{- if eq $values.antiAffinity "required" }}
    # There may be no machine left for one more.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels:
      {{- include "hopgraph.selector" $self | nindent 6 }}
  template:
    {{- include "hopgraph.pod" $self | nindent 4 }}
      terminationGracePeriodSeconds: {{ add $values.unrouteSeconds $values.drainSeconds 10 }}
      containers:
        - {{ include "hopgraph.container" $self | indent 10 | trim }}
          command: [hopgraph, coordinator]
          args:
            - --grpc=0.0.0.0:9080
            - --tls-cert=/etc/hopgraph/server-tls/tls.crt
            - --tls-key=/etc/hopgraph/server-tls/tls.key
            - --access-key-file=/etc/hopgraph/credentials/access-key
            - --root-password-file=/etc/hopgraph/credentials/root-password
            - --drain-time={{ $values.drainSeconds }}
            {{- include "hopgraph.nodeOptions" $self | nindent 12 }}
          ports:
            - {name: https, containerPort: 8080}
            - {name: grpc, containerPort: 9080}
          {{- include "hopgraph.probes" . | nindent 10 }}
          lifecycle:
            preStop:
              exec: {command: [sleep, {{ quote $values.unrouteSeconds }}]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: node-tls, mountPath: /etc/hopgraph/node-tls, readOnly: true}
            - {name: server-tls, mountPath: /etc/hopgraph/server-tls, readOnly: true}
            - {name: credentials, mountPath: /etc/hopgraph/credentials, readOnly: true}
      volumes:
        - name: scratch
          emptyDir: {sizeLimit: {{ quote $values.scratchSize }}}
        - {{ include "hopgraph.secretVolume" (list . "nodeTls" "tls.crt" "tls.key" "ca.crt") | indent 10 | trim }}
        - {{ include "hopgraph.secretVolume" (list . "serverTls" "tls.crt" "tls.key" "ca.crt") | indent 10 | trim }}
        - {{ include "hopgraph.secretVolume" (list . "credentials" "access-key" "root-password" "metrics-token") | indent 10 | trim }}
{{- if $values.autoscaler.enabled }}
{{- if gt (int $values.pods) (int $values.autoscaler.maxPods) }}
{{- fail "coordinator.pods is larger than coordinator.autoscaler.maxPods" }}
{{- end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "hopgraph.metadata" $self | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "hopgraph.componentName" $self }}
  minReplicas: {{ $values.pods }}
  maxReplicas: {{ $values.autoscaler.maxPods }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $values.autoscaler.cpuPercent }}}
{{- end }}
