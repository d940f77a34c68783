apiVersion: v1
kind: Service
metadata:
  name: gort-echo
spec:
  selector: {app.kubernetes.io/name: gort-echo}
  ports:
    # One port of the pod speaks both. These tell a gateway or a mesh which to use.
    - {name: http, port: 80, targetPort: http, appProtocol: http}
    - {name: grpc, port: 50051, targetPort: http, appProtocol: kubernetes.io/h2c}
