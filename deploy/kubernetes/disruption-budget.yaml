apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: paraf
  labels: { app.kubernetes.io/name: paraf }
spec:
  maxUnavailable: 1
  # No replica is ready while the database is away, and that must not stop a node from being drained.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: paraf }
