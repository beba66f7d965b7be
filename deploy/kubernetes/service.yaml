apiVersion: v1
kind: Service
metadata:
  name: paraf
  labels: { app.kubernetes.io/name: paraf }
spec:
  selector: { app.kubernetes.io/name: paraf }
  ports:
    - { name: http, port: 80, targetPort: http }
