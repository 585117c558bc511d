apiVersion: apps/v1
kind: Deployment
metadata: {name: palate-photos}
spec:
  selector: {matchLabels: {app: palate-photos}}
  template:
    metadata:
      labels: {app: palate-photos}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8001"}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: photos
          image: palate
          args: [palate, photos, serve, --host, 0.0.0.0, --port, "8001"]
          envFrom:
            - configMapRef: {name: palate}
            - secretRef: {name: palate}
          resources:
            requests: {cpu: "1", memory: 2Gi, ephemeral-storage: 4Gi}
            limits: {cpu: "2", memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: scratch, mountPath: /tmp}]
          ports: [{name: http, containerPort: 8001}]
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3, failureThreshold: 100}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5}
          readinessProbe:
            httpGet: {path: "/readyz?or_untrained=true", port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle: {preStop: {sleep: {seconds: 5}}}
      volumes: [{name: scratch, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: palate-photos}
spec:
  selector: {app: palate-photos}
  ports: [{name: http, port: 8001, targetPort: http}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: palate-photos}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: palate-photos}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: palate-photos}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: {app: palate-photos}}
