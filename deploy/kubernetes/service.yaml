apiVersion: v1
kind: Service
metadata:
  name: gort-echo
spec:
  selector: {app.kubernetes.io/name: gort-echo}
  ports:
    - {name: http, port: 80, targetPort: http}
