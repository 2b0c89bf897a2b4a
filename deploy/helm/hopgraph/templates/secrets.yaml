{{- /*
What exists is used again. The credentials outlive the release, as the volumes do: the store knows
groot by that password. So do the authorities, which clients have been told to trust.
*/}}
{{- if and .Values.etcd.external (not .Values.secrets.nodeTls) }}
{{- fail "etcd.external needs secrets.nodeTls, with a certificate that this etcd trusts" }}
{{- end }}

{{- if not .Values.secrets.credentials }}
{{- $self := list . "credentials" }}
{{- $old := (lookup "v1" "Secret" .Release.Namespace (include "hopgraph.componentName" $self)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "hopgraph.metadata" $self | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
data:
  {{- range $key, $length := dict "access-key" 64 "root-password" 32 "metrics-token" 32 }}
  {{ $key }}: {{ get $old $key | default (randAlphaNum $length | b64enc) | quote }}
  {{- end }}
{{- end }}

{{- range $key, $authorityComponent := dict "serverTls" "server-ca" "nodeTls" "node-ca" }}
{{- if not (get $.Values.secrets $key) }}
{{- $authoritySelf := list $ $authorityComponent }}
{{- $authorityName := include "hopgraph.componentName" $authoritySelf }}
{{- $authority := dict }}
{{- with (lookup "v1" "Secret" $.Release.Namespace $authorityName).data }}
{{- $authority = buildCustomCert (get . "tls.crt") (get . "tls.key") }}
{{- else }}
{{- $authority = genCAWithKey $authorityName 7300 (genPrivateKey "ecdsa") }}
{{- end }}
---
# No pod mounts this one.
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  {{- include "hopgraph.metadata" $authoritySelf | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
data:
  tls.crt: {{ b64enc $authority.Cert }}
  tls.key: {{ b64enc $authority.Key }}
---
{{- $self := list $ (kebabcase $key) }}
{{- $name := include "hopgraph.componentName" $self }}
{{- $issue := include "hopgraph.issue" (list $ $key) }}
{{- $old := lookup "v1" "Secret" $.Release.Namespace $name }}
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  {{- include "hopgraph.metadata" $self | nindent 2 }}
  annotations:
    hopgraph/issue: {{ quote $issue }}
data:
  ca.crt: {{ b64enc $authority.Cert }}
  {{- if and (eq (dig "metadata" "annotations" "hopgraph/issue" "" $old) $issue) (eq (dig "data" "ca.crt" "" $old) (b64enc $authority.Cert)) }}
  tls.crt: {{ get $old.data "tls.crt" }}
  tls.key: {{ get $old.data "tls.key" }}
  {{- else }}
  {{- $addresses := list }}
  {{- $hosts := list }}
  {{- range include "hopgraph.certificateNames" (list $ $key) | splitList " " }}
  {{- if regexMatch "^[0-9.]+$" . }}
  {{- $addresses = append $addresses . }}
  {{- else }}
  {{- $hosts = append $hosts . }}
  {{- end }}
  {{- end }}
  {{- $certificate := genSignedCertWithKey $name $addresses $hosts (int $.Values.certificates.days) $authority (genPrivateKey "ecdsa") }}
  tls.crt: {{ b64enc $certificate.Cert }}
  tls.key: {{ b64enc $certificate.Key }}
  {{- end }}
{{- end }}
{{- end }}
