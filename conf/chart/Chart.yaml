apiVersion: v2
name: scoria
description: A Kubernetes scheduler for accelerator clusters
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
