apiVersion: batch/v1
kind: CronJob
metadata: {name: palate-criteria-trainer}
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 21600
  jobTemplate:
    spec:
      activeDeadlineSeconds: 43200
      backoffLimit: 1
      template:
        spec:
          restartPolicy: Never
          enableServiceLinks: false
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: criteria-trainer
              image: palate-criteria-trainer
              args: [palate, criteria, train, --if-changed]
              envFrom:
                - configMapRef: {name: palate}
                - secretRef: {name: palate}
              resources:
                requests: {cpu: "1", memory: 2Gi, ephemeral-storage: 4Gi}
                limits: {cpu: "2", memory: 8Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts: [{name: scratch, mountPath: /tmp}]
          volumes: [{name: scratch, emptyDir: {}}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: palate-photos-trainer}
spec:
  schedule: "0 3 * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 21600
  jobTemplate:
    spec:
      activeDeadlineSeconds: 43200
      backoffLimit: 1
      template:
        spec:
          restartPolicy: Never
          enableServiceLinks: false
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: photos-trainer
              image: palate-photos-trainer
              args: [palate, photos, train, --if-changed]
              envFrom:
                - configMapRef: {name: palate}
                - secretRef: {name: palate}
              resources:
                requests: {cpu: "2", memory: 6Gi, ephemeral-storage: 4Gi}
                limits: {cpu: "4", memory: 8Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts: [{name: scratch, mountPath: /tmp}]
          volumes: [{name: scratch, emptyDir: {}}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: palate-prune}
spec:
  schedule: "0 6 * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 21600
  jobTemplate:
    spec:
      activeDeadlineSeconds: 43200
      backoffLimit: 1
      template:
        spec:
          restartPolicy: Never
          enableServiceLinks: false
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: prune
              image: palate
              args: [palate, prune, --keep, "3"]
              envFrom:
                - configMapRef: {name: palate}
                - secretRef: {name: palate}
              resources:
                requests: {cpu: 100m, memory: 1Gi, ephemeral-storage: 4Gi}
                limits: {cpu: "1", memory: 2Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts: [{name: scratch, mountPath: /tmp}]
          volumes: [{name: scratch, emptyDir: {}}]
