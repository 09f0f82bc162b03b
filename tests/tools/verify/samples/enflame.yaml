# Cards that are cut by profile have a register format of their own.
apiVersion: v1
kind: Node
metadata:
  name: sliced
  annotations:
    enflame.com/gcu-drs-capacity: >-
      {"profiles":{"1g.6gb":"0","3g.20gb":"1","6g.40gb":"2"},
      "devices":[{"index":"0","capacity":6},{"index":"1","capacity":6}]}
status:
  capacity: {cpu: 64, memory: 256Gi, pods: 110, enflame.com/drs-gcu: 12}
