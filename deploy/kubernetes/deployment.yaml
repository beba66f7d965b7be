# It needs the Secrets paraf-config and paraf-audit-key. docs/deploying.md says how to make them.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: paraf
  labels: { app.kubernetes.io/name: paraf }
spec:
  replicas: 3
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: { app.kubernetes.io/name: paraf }
  template:
    metadata:
      labels: { app.kubernetes.io/name: paraf }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      # Longer than --drain, --grace, the last checkpoint and the last spans together.
      terminationGracePeriodSeconds: 35
      automountServiceAccountToken: false
      # The Service named paraf would otherwise add variables that begin with PARAF_.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: paraf }
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: paraf }
      containers:
        - name: paraf
          image: paraf:0.1.0
          args:
            - serve
            - --config=/etc/paraf/config/paraf.toml
            - --audit-key=/etc/paraf/audit/key.pem
            - --metrics-listen=0.0.0.0:9464
            # Services take a moment to stop sending to a pod that is told to stop.
            - --drain=5
            - --grace=20
          env:
            - name: PARAF_ADMIN_PASSWORD
              valueFrom:
                secretKeyRef: { name: paraf-config, key: admin-password }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: metrics, containerPort: 9464 }
          # A replica answers once the schema is up to date.
          startupProbe:
            httpGet: { path: /internal/live, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          # It does not ask the database, so that an outage there restarts no pod.
          livenessProbe:
            httpGet: { path: /internal/live, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          readinessProbe:
            httpGet: { path: /internal/ready, port: http }
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 2
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/paraf/config, readOnly: true }
            - { name: audit-key, mountPath: /etc/paraf/audit, readOnly: true }
            - { name: state, mountPath: /var/lib/paraf }
            - { name: tmp, mountPath: /tmp }
      volumes:
        # 288 is the mode 0440.
        - name: config
          secret: { secretName: paraf-config, defaultMode: 288 }
        - name: audit-key
          secret: { secretName: paraf-audit-key, defaultMode: 288 }
        # This replica's copy of the latest checkpoint. A ReadWriteMany claim here keeps one that outlives all pods.
        - name: state
          emptyDir: { sizeLimit: 16Mi }
        - name: tmp
          emptyDir: { sizeLimit: 1Gi }
