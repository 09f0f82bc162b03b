# A small cluster with cards of three vendors, shared by three teams. `scoria simulate` schedules it when it is
# given no input. Copy it, change it, and run `scoria simulate -f FILE`.
apiVersion: v1
kind: Namespace
metadata: {name: research}
---
apiVersion: v1
kind: Namespace
metadata: {name: serving}
---
apiVersion: v1
kind: Namespace
metadata: {name: students}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: production}
value: 1000
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: batch}
value: 100

# Nodes. A device plugin lists its node's cards in a register annotation, and advertises cards x slots.
---
apiVersion: v1
kind: Node
metadata:
  name: nvidia-1
  annotations:
    hami.io/node-nvidia-register: >-
      [{"id":"GPU-a0","index":0,"count":10,"devmem":81920,"devcore":100,"type":"NVIDIA-A100","health":true},
      {"id":"GPU-a1","index":1,"count":10,"devmem":81920,"devcore":100,"type":"NVIDIA-A100","health":true},
      {"id":"GPU-a2","index":2,"count":10,"devmem":81920,"devcore":100,"type":"NVIDIA-A100","health":true}]
status:
  allocatable: {cpu: "64", memory: 256Gi, pods: "110", nvidia.com/gpu: "30"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: nvidia-2
  annotations:
    hami.io/node-nvidia-register: >-
      [{"id":"GPU-b0","index":0,"count":10,"devmem":81920,"devcore":100,"type":"NVIDIA-A100","health":true},
      {"id":"GPU-b1","index":1,"count":10,"devmem":81920,"devcore":100,"type":"NVIDIA-A100","health":true},
      {"id":"GPU-b2","index":2,"count":10,"devmem":81920,"devcore":100,"type":"NVIDIA-A100","health":true}]
status:
  allocatable: {cpu: "64", memory: 256Gi, pods: "110", nvidia.com/gpu: "30"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: ascend-1
  annotations:
    hami.io/node-register-Ascend910B3: >-
      [{"id":"NPU-c0","index":0,"count":4,"devmem":65536,"devcore":20,"type":"Ascend910B3","health":true}]
status:
  allocatable: {cpu: "32", memory: 128Gi, pods: "110", huawei.com/Ascend910B3: "4"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: ascend-2
  annotations:
    hami.io/node-register-Ascend910B4: >-
      [{"id":"NPU-d0","index":0,"count":4,"devmem":32768,"devcore":20,"type":"Ascend910B4","health":true}]
status:
  allocatable: {cpu: "32", memory: 128Gi, pods: "110", huawei.com/Ascend910B4: "4"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: iluvatar-1
  annotations:
    hami.io/node-BI-V150-register: "GPU-e0,10,32768,100,BI-V150,0,true:"
status:
  allocatable:
    cpu: "32"
    memory: 128Gi
    pods: "110"
    iluvatar.ai/BI-V150-vgpu: "10"
    iluvatar.ai/BI-V150.vMem: "128"
    iluvatar.ai/BI-V150.vCore: "100"
  conditions: [{type: Ready, status: "True"}]

# Queues. A queue may borrow beyond what it deserves, but never beyond its capability.
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: research}
spec:
  deserved: {nvidia.com/gpu: "4"}
  capability: {nvidia.com/gpu: "4"}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: serving}
spec:
  deserved: {nvidia.com/gpu: "2"}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: students}
spec:
  capability: {cpu: "8"}

# A gang: both workers start, on two whole cards each, or neither does.
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: train, namespace: research}
spec:
  queue: research
  priorityClassName: batch
  minMember: 2
  minResources: {cpu: "16", nvidia.com/gpu: "4"}
---
apiVersion: v1
kind: Pod
metadata: {name: train-0, namespace: research, annotations: {scheduling.k8s.io/group-name: train}}
spec:
  schedulerName: scoria
  priorityClassName: batch
  containers:
    - name: main
      image: registry.example/train:1
      resources:
        limits: {cpu: "8", nvidia.com/gpu: "2"}
---
apiVersion: v1
kind: Pod
metadata: {name: train-1, namespace: research, annotations: {scheduling.k8s.io/group-name: train}}
spec:
  schedulerName: scoria
  priorityClassName: batch
  containers:
    - name: main
      image: registry.example/train:1
      resources:
        limits: {cpu: "8", nvidia.com/gpu: "2"}

# This one waits. A card is free, but the gang has used up the queue's capability.
---
apiVersion: v1
kind: Pod
metadata: {name: sweep, namespace: research, annotations: {scheduling.volcano.sh/queue-name: research}}
spec:
  schedulerName: scoria
  containers:
    - name: main
      image: registry.example/train:1
      resources:
        limits: {cpu: "4", nvidia.com/gpu: "1"}

# Two slices of an NVIDIA card, in MiB and percent of its cores. Their annotation packs them onto one card.
---
apiVersion: v1
kind: Pod
metadata:
  name: chat
  namespace: serving
  annotations: {scheduling.volcano.sh/queue-name: serving, hami.io/gpu-scheduler-policy: binpack}
spec:
  schedulerName: scoria
  priorityClassName: production
  containers:
    - name: main
      image: registry.example/serve:1
      resources:
        limits: {cpu: "2", nvidia.com/gpu: "1", nvidia.com/gpumem: "40960", nvidia.com/gpucores: "50"}
---
apiVersion: v1
kind: Pod
metadata:
  name: embed
  namespace: serving
  annotations: {scheduling.volcano.sh/queue-name: serving, hami.io/gpu-scheduler-policy: binpack}
spec:
  schedulerName: scoria
  priorityClassName: production
  containers:
    - name: main
      image: registry.example/serve:1
      resources:
        limits: {cpu: "2", nvidia.com/gpu: "1", nvidia.com/gpumem: "8192", nvidia.com/gpucores: "20"}

# Slices of two Ascend models. Memory is rounded up to one of the chip's templates: 20000 MiB becomes 32768.
---
apiVersion: v1
kind: Pod
metadata: {name: speech, namespace: serving, annotations: {scheduling.volcano.sh/queue-name: serving}}
spec:
  schedulerName: scoria
  priorityClassName: production
  containers:
    - name: main
      image: registry.example/serve:1
      resources:
        limits: {cpu: "2", huawei.com/Ascend910B3: "1", huawei.com/Ascend910B3-memory: "20000"}
---
apiVersion: v1
kind: Pod
metadata: {name: homework, namespace: students, annotations: {scheduling.volcano.sh/queue-name: students}}
spec:
  schedulerName: scoria
  containers:
    - name: main
      image: registry.example/notebook:1
      resources:
        limits: {cpu: "2", huawei.com/Ascend910B4: "1", huawei.com/Ascend910B4-memory: "8192"}

# A quarter of an Iluvatar card. One unit of vMem is 256 MiB.
---
apiVersion: v1
kind: Pod
metadata: {name: notebook, namespace: students, annotations: {scheduling.volcano.sh/queue-name: students}}
spec:
  schedulerName: scoria
  containers:
    - name: main
      image: registry.example/notebook:1
      resources:
        limits:
          cpu: "2"
          iluvatar.ai/BI-V150-vgpu: "1"
          iluvatar.ai/BI-V150.vMem: "32"
          iluvatar.ai/BI-V150.vCore: "25"
