{{- if not .Values.etcd.external }}
{{- $self := list . "etcd" }}
{{- $name := include "hopgraph.componentName" $self }}
{{- $domain := include "hopgraph.domain" $self }}
{{- $peers := list }}
{{- range until (int .Values.etcd.members) }}
{{- $peers = append $peers (printf "%s-%d=https://%s-%d.%s:2380" $name . $name . $domain) }}
{{- end }}
{{- $installed := lookup "apps/v1" "StatefulSet" .Release.Namespace $name | dig "metadata" "annotations" "hopgraph/members" "" }}
{{- if and $installed (ne $installed (toString .Values.etcd.members)) }}
{{- fail (printf "etcd.members must stay %s: etcd would not learn of the change, and could lose its majority" $installed) }}
{{- end }}
{{- include "hopgraph.headlessService" $self }}
  ports:
    - {name: client, port: 2379}
    - {name: peer, port: 2380}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "hopgraph.metadata" $self | nindent 2 }}
  annotations:
    hopgraph/members: {{ quote .Values.etcd.members }}
spec:
  replicas: {{ .Values.etcd.members }}
  {{- include "hopgraph.statefulSet" $self | nindent 2 }}
  template:
    {{- include "hopgraph.pod" $self | nindent 4 }}
      containers:
        - {{ include "hopgraph.container" $self | indent 10 | trim }}
          command: [etcd]
          args:
            - --name=$(POD_NAME)
            - --data-dir=/var/lib/hopgraph/etcd
            - --listen-client-urls=https://0.0.0.0:2379
            - --advertise-client-urls=https://$(POD_NAME).{{ $domain }}:2379
            - --listen-peer-urls=https://0.0.0.0:2380
            - --initial-advertise-peer-urls=https://$(POD_NAME).{{ $domain }}:2380
            - --initial-cluster={{ join "," $peers }}
            - --listen-metrics-urls=http://0.0.0.0:2381
            - --client-cert-auth
            - --cert-file=/etc/hopgraph/node-tls/tls.crt
            - --key-file=/etc/hopgraph/node-tls/tls.key
            - --trusted-ca-file=/etc/hopgraph/node-tls/ca.crt
            - --peer-client-cert-auth
            - --peer-cert-file=/etc/hopgraph/node-tls/tls.crt
            - --peer-key-file=/etc/hopgraph/node-tls/tls.key
            - --peer-trusted-ca-file=/etc/hopgraph/node-tls/ca.crt
            - --snapshot-count=1000
            - --pre-vote
            - --quota-backend-bytes=2147483648
            - --enable-grpc-gateway=false
            - --logger=zap
          env:
            - {{ include "hopgraph.podName" . | indent 14 | trim }}
          # The operator's, to replace a member without restarting the others.
          envFrom:
            - configMapRef: {name: {{ $name }}, optional: true}
          ports:
            - {name: client, containerPort: 2379}
            - {name: peer, containerPort: 2380}
            - {name: metrics, containerPort: 2381}
          # /health needs a majority, which a restart would not bring back.
          startupProbe:
            tcpSocket: {port: metrics}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            tcpSocket: {port: metrics}
            periodSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /health, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
            {{- include "hopgraph.dnsDelay" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/hopgraph}
            - {name: node-tls, mountPath: /etc/hopgraph/node-tls, readOnly: true}
      volumes:
        - {{ include "hopgraph.secretVolume" (list . "nodeTls" "tls.crt" "tls.key" "ca.crt") | indent 10 | trim }}
{{- end }}
