{{- $self := list . "backup" }}
{{- $values := .Values.backup }}
{{- $server := list
  (printf "--server=%s:9080" (include "hopgraph.host" .))
  "--tls-ca=/etc/hopgraph/server-tls/ca.crt"
  "--user=groot"
  "--password-file=/etc/hopgraph/credentials/root-password" }}

{{- if $values.enabled -}}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "hopgraph.metadata" $self | nindent 2 }}
spec:
  schedule: {{ quote $values.schedule }}
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  # A backup of the cluster that is still empty would pass for the newest.
  suspend: {{ not (empty $values.restoreFrom) }}
  jobTemplate:
    spec:
      backoffLimit: 3
      template:
        {{- $script := .Files.Get "files/backup.sh" | replace "$" "$$" }}
        {{- $command := list "sh" "-c" $script "backup.sh" "/backups" (toString $values.keepWeeks) }}
        {{- include "hopgraph.backupPod" (list . (concat $command $server)) | nindent 8 }}

{{- if not $values.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "hopgraph.metadata" $self | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  {{- include "hopgraph.claim" $values.volume | nindent 2 }}
{{- end }}

{{- /*
Most storage classes bind a claim only for a pod, and `helm install --wait` waits for that. So a Job
runs even if there is nothing to restore. A Job cannot be changed, so its pod is part of its name.
*/}}
{{- $task := "claim" }}
{{- $command := list "test" "-w" "/backups" }}
{{- with $values.restoreFrom }}
{{- $task = "restore" }}
{{- $command = concat (list "hopgraph" "restore" (print "--from=/backups/" .)) $server }}
{{- end }}
{{- $pod := include "hopgraph.backupPod" (list . $command) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "hopgraph.componentName" (list . $task) }}-{{ sha256sum $pod | trunc 6 }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "hopgraph.labels" $self | nindent 4 }}
spec:
  # It fails until the cluster is up. A store that has statements is never written to.
  backoffLimit: 10
  template:
    {{- $pod | nindent 4 }}
{{- else if $values.restoreFrom }}
{{- fail "backup.restoreFrom needs backup.enabled" }}
{{- end }}

{{- /* Takes (list $ COMMAND). */}}
{{- define "hopgraph.backupPod" -}}
{{- $root := first . }}
{{- $self := list $root "backup" }}
{{- include "hopgraph.pod" $self }}
  restartPolicy: Never
  containers:
    - {{ include "hopgraph.container" $self | indent 6 | trim }}
      command:
        {{- toYaml (last .) | nindent 8 }}
      volumeMounts:
        - {name: backups, mountPath: /backups}
        - {name: server-tls, mountPath: /etc/hopgraph/server-tls, readOnly: true}
        - {name: credentials, mountPath: /etc/hopgraph/credentials, readOnly: true}
  volumes:
    - name: backups
      persistentVolumeClaim:
        claimName: {{ $root.Values.backup.existingClaim | default (include "hopgraph.componentName" $self) | quote }}
    - {{ include "hopgraph.secretVolume" (list $root "serverTls" "ca.crt") | indent 6 | trim }}
    - {{ include "hopgraph.secretVolume" (list $root "credentials" "root-password") | indent 6 | trim }}
{{- end }}
