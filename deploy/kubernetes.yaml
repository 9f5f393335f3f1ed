# Replicas on PostgreSQL. Build the image with the Dockerfile beside this file, and first create the secrets:
#   kubectl create secret generic profit --from-literal=store=postgres://... --from-file=tokens
#   kubectl create secret tls profit-tls --cert cert.pem --key key.pem
# The kubelet's own gRPC probes speak only plain text, so the probes here run the server's command.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: profit
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app: profit }
  template:
    metadata:
      labels: { app: profit }
    spec:
      # A service named profit would otherwise set PROFIT_* variables, which the server reads as settings.
      enableServiceLinks: false
      # The drain delay and the grace period, with some to spare.
      terminationGracePeriodSeconds: 30
      securityContext: { runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532 }
      containers:
        - name: profit
          image: profit
          imagePullPolicy: IfNotPresent
          env:
            - name: PROFIT_STORE
              valueFrom:
                secretKeyRef: { name: profit, key: store }
            - { name: PROFIT_TOKEN_FILE, value: /etc/profit/tokens }
            - { name: PROFIT_TLS_CERT, value: /etc/profit/tls.crt }
            - { name: PROFIT_TLS_KEY, value: /etc/profit/tls.key }
            - { name: PROFIT_METRICS_LISTEN, value: "0.0.0.0:9090" }
            - { name: PROFIT_MEMORY_BUDGET, value: 2GiB }
            - { name: PROFIT_DRAIN_DELAY, value: 10s }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: metrics, containerPort: 9090 }
          # A new replica takes no traffic until it has reached the store, so a wrong setting stops a rollout.
          startupProbe:
            exec: { command: [profit, health, --local, --service, profit.v1.SeriesService] }
            periodSeconds: 2
            timeoutSeconds: 6
            failureThreshold: 150
          # After that an outage of the database leaves it in service, since ProfitService still works.
          readinessProbe:
            exec: { command: [profit, health, --local] }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          livenessProbe:
            exec: { command: [profit, health, --local] }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: "1", memory: 3Gi }
            limits: { memory: 3Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: credentials, mountPath: /etc/profit, readOnly: true }
      volumes:
        - name: credentials
          projected:
            sources:
              - secret: { name: profit, items: [{ key: tokens, path: tokens }] }
              - secret: { name: profit-tls }
---
apiVersion: v1
kind: Service
metadata:
  name: profit
spec:
  selector: { app: profit }
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
