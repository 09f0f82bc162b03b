apiVersion: v2
name: scoria
description: A Kubernetes scheduler for accelerator clusters
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
