# MindCluster's nodes. Those of HAMi's plugin need no sample.
apiVersion: v1
kind: Node
metadata:
  name: training
  labels: {servertype: Ascend910-32}
status: {capacity: {cpu: 64, memory: 256Gi, pods: 110, huawei.com/Ascend910: 8}}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: mindx-dl-deviceinfo-training, labels: {mx-consumer-cim: "true"}}
data:
  DeviceInfoCfg: |
    {"DeviceInfo": {"DeviceList": {"huawei.com/Ascend910": "Ascend910-0,Ascend910-1,Ascend910-2,Ascend910-3,Ascend910-4,Ascend910-5,Ascend910-6,Ascend910-7", "huawei.com/Ascend910-Unhealthy": "", "huawei.com/Ascend910-Fault": "[]"}}}
---
apiVersion: v1
kind: Node
metadata:
  name: whole
  labels: {servertype: Ascend310P-8}
status: {capacity: {cpu: 64, memory: 256Gi, pods: 110, huawei.com/Ascend310P: 4}}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: mindx-dl-deviceinfo-whole, labels: {mx-consumer-cim: "true"}}
data:
  DeviceInfoCfg: |
    {"DeviceInfo": {"DeviceList": {"huawei.com/Ascend310P": "Ascend310P-0,Ascend310P-1,Ascend310P-2,Ascend310P-3", "huawei.com/Ascend310P-Unhealthy": "", "huawei.com/Ascend310P-Fault": "[]"}}}
---
apiVersion: v1
kind: Node
metadata:
  name: sliced
  labels: {servertype: Ascend310P-8}
status: {capacity: {cpu: 64, memory: 256Gi, pods: 110, huawei.com/npu-core: 32}}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: mindx-dl-deviceinfo-sliced, labels: {mx-consumer-cim: "true"}}
data:
  DeviceInfoCfg: |
    {"DeviceInfo": {"DeviceList": {"huawei.com/Ascend310P": "Ascend310P-0,Ascend310P-1,Ascend310P-2,Ascend310P-3", "huawei.com/Ascend310P-Unhealthy": "", "huawei.com/Ascend310P-Fault": "[]"}}}
