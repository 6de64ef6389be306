apiVersion: apps/v1
kind: Deployment
metadata: {name: newspop-serve}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: newspop, app.kubernetes.io/component: serve}
  template:
    metadata:
      labels: {app.kubernetes.io/name: newspop, app.kubernetes.io/component: serve}
    spec:
      containers:
        - name: newspop
          args: [serve, --listen, "0.0.0.0:8000"]
          env:
            - name: NEWSPOP_TOKEN
              valueFrom: {secretKeyRef: {name: newspop, key: token, optional: true}}
          ports:
            - {name: http, containerPort: 8000}
          # Not /health: the metrics matter most when the workers are unwell.
          readinessProbe:
            httpGet: {path: /live, port: http}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: newspop
  annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8000"}
spec:
  selector: {app.kubernetes.io/name: newspop, app.kubernetes.io/component: serve}
  ports:
    - {name: http, port: 8000, targetPort: http}
