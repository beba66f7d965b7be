# The metrics port asks for no credentials, so only the namespace of Prometheus may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: paraf
  labels: { app.kubernetes.io/name: paraf }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: paraf }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: http }]
    - ports: [{ port: metrics }]
      from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: monitoring }
