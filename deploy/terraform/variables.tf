variable "cluster_name" {
  description = "The cluster. davit may write only to groups tagged kubernetes.io/cluster/<name>=owned."
  type        = string

  validation {
    condition     = can(regex("^[0-9A-Za-z][0-9A-Za-z._-]*$", var.cluster_name))
    error_message = "A cluster's name has only letters, digits, dots, underscores and hyphens."
  }
}

variable "name" {
  description = "The name of the role and the queue, and the prefix of the rules: at most 48 letters, digits and hyphens. By default it is made from the cluster's name."
  type        = string
  default     = null
}

variable "namespace" {
  description = "The namespace that davit runs in."
  type        = string
  default     = "kube-system"
}

variable "service_account" {
  description = "The service account that davit runs as."
  type        = string
  default     = "davit"
}

variable "irsa" {
  description = "Set this to use IRSA with the cluster's IAM OIDC provider. By default the role is given through EKS Pod Identity."
  type        = object({ provider_arn = string })
  default     = null
}

variable "policy_json" {
  description = "A policy to use in place of the module's own, such as what `davit iam-policy` prints."
  type        = string
  default     = null
}

variable "tags" {
  description = "Tags for everything that the module makes."
  type        = map(string)
  default     = {}
}
