apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gort-echo
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: gort-echo}
