# Made nodes have no MIG profiles.
apiVersion: v1
kind: Node
metadata:
  name: partitioned
  annotations:
    hami.io/node-nvidia-register: >-
      [{"id":"GPU-0","count":7,"devmem":40960,"devcore":100,"type":"NVIDIA A100-SXM4-40GB","health":true,"mode":"mig",
      "migProfiles":[
      {"name":"3g.20gb","memoryMB":20096,"core":43,"sliceCount":3,"placements":[{"start":0,"size":4},{"start":4,"size":4}]},
      {"name":"2g.10gb","memoryMB":9984,"core":29,"sliceCount":2,
      "placements":[{"start":0,"size":2},{"start":2,"size":2},{"start":4,"size":2}]}]}]
status:
  capacity: {cpu: 64, memory: 256Gi, pods: 110, nvidia.com/gpu: 7}
