apiVersion: v2
name: davit
description: A node autoscaler for Kubernetes on AWS
type: application
version: 0.1.0
