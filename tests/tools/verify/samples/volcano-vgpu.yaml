# Volcano's device plugin has a register format of its own.
apiVersion: v1
kind: Node
metadata:
  name: shared
  annotations:
    volcano.sh/node-vgpu-register: "GPU-0,10,40960,NVIDIA-NVIDIA A100-SXM4-40GB,true,hami-core:GPU-1,10,40960,NVIDIA-NVIDIA A100-SXM4-40GB,true,hami-core:"
status:
  capacity: {cpu: 64, memory: 256Gi, pods: 110, volcano.sh/vgpu-number: 20, volcano.sh/vgpu-memory: 81920, volcano.sh/vgpu-cores: 200}
---
apiVersion: v1
kind: Node
metadata:
  name: partitioned
  annotations:
    volcano.sh/node-vgpu-register: "GPU-2,10,40960,NVIDIA-NVIDIA A100-SXM4-40GB,true,mig:GPU-3,10,40960,NVIDIA-NVIDIA A100-SXM4-40GB,true,mig:"
status:
  capacity: {cpu: 64, memory: 256Gi, pods: 110, volcano.sh/vgpu-number: 20, volcano.sh/vgpu-memory: 81920, volcano.sh/vgpu-cores: 200}
