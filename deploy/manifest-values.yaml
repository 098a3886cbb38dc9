# The values from which `make manifests` renders davit.yaml. A user replaces the words in capitals.
image: DAVIT_IMAGE
clusterName: CLUSTER_NAME
