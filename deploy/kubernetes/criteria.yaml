apiVersion: apps/v1
kind: Deployment
metadata: {name: palate-criteria}
spec:
  selector: {matchLabels: {app: palate-criteria}}
  template:
    metadata:
      labels: {app: palate-criteria}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8002"}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: criteria
          image: palate
          args: [palate, criteria, serve, --host, 0.0.0.0, --port, "8002"]
          envFrom:
            - configMapRef: {name: palate}
            - secretRef: {name: palate}
          resources:
            requests: {cpu: "1", memory: 512Mi, ephemeral-storage: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: scratch, mountPath: /tmp}]
          ports: [{name: http, containerPort: 8002}]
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
metadata: {name: palate-criteria}
spec:
  selector: {app: palate-criteria}
  ports: [{name: http, port: 8002, targetPort: http}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: palate-criteria}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: palate-criteria}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: palate-criteria}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: {app: palate-criteria}}
