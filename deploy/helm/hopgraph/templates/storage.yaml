{{- $self := list . "storage" }}
{{- if gt (int .Values.storage.replicas) (int .Values.storage.nodes) }}
{{- fail "storage.replicas is larger than storage.nodes, and a node holds only one copy" }}
{{- end }}
{{- include "hopgraph.headlessService" $self }}
  ports:
    - {name: node, port: 7080}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "hopgraph.metadata" $self | nindent 2 }}
spec:
  replicas: {{ .Values.storage.nodes }}
  {{- include "hopgraph.statefulSet" $self | nindent 2 }}
  template:
    {{- include "hopgraph.pod" $self | nindent 4 }}
      terminationGracePeriodSeconds: 60
      containers:
        - {{ include "hopgraph.container" $self | indent 10 | trim }}
          command: [hopgraph, storage]
          args:
            - --data=/var/lib/hopgraph
            - --listen=0.0.0.0:7080
            - --advertise=$(POD_NAME).{{ include "hopgraph.domain" $self }}:7080
            - --replicas={{ .Values.storage.replicas }}
            {{- include "hopgraph.nodeOptions" $self | nindent 12 }}
          env:
            - {{ include "hopgraph.podName" . | indent 14 | trim }}
          ports:
            - {name: node, containerPort: 7080}
            - {name: https, containerPort: 8080}
          {{- include "hopgraph.probes" . | nindent 10 }}
            {{- include "hopgraph.dnsDelay" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/hopgraph}
            - {name: node-tls, mountPath: /etc/hopgraph/node-tls, readOnly: true}
            - {name: credentials, mountPath: /etc/hopgraph/credentials, readOnly: true}
      volumes:
        - {{ include "hopgraph.secretVolume" (list . "nodeTls" "tls.crt" "tls.key" "ca.crt") | indent 10 | trim }}
        - {{ include "hopgraph.secretVolume" (list . "credentials" "metrics-token") | indent 10 | trim }}
