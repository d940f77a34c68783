apiVersion: apps/v1
kind: Deployment
metadata:
  name: gort-echo
spec:
  # No `replicas`: the autoscaler owns the count, and applying this again would reset it.
  selector:
    matchLabels: {app.kubernetes.io/name: gort-echo}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gort-echo}
    spec:
      # More than --drain-delay and --drain-timeout together.
      terminationGracePeriodSeconds: 35
      automountServiceAccountToken: false
      # Else a Service named gort would set GORT_ variables, which are the server's flags.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: gort-echo}
      containers:
        - name: gort-echo
          image: gort-echo
          # The admin address stays on loopback, where `kubectl port-forward` reaches it.
          args: [--drain-delay=5s, --log-format=json]
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            grpc: {port: 8080}  # it takes no name
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          # The number of Ps follows the CPU limit, and request bodies get half of the memory limit.
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /var/tmp}
      volumes:
        - name: scratch
          emptyDir: {sizeLimit: 1Gi}
