apiVersion: v2
name: pathprobe
description: A network probe agent for Kubernetes that says which layer is broken, and on which node
type: application
version: 0.3.0
appVersion: 0.3.0
keywords: [network, monitoring, prometheus]
