# The IAM role, the interruption queue and its rules, for davit in one cluster.

terraform {
  required_version = ">= 1.5"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 6.0"
    }
  }
}

data "aws_partition" "current" {}
data "aws_region" "current" {}
data "aws_caller_identity" "current" {}

locals {
  partition = data.aws_partition.current.partition
  region    = data.aws_region.current.region
  account   = data.aws_caller_identity.current.account_id

  # A role's name is global to the account, and clusters in two regions may share a name.
  name = coalesce(var.name, "davit-${substr(var.cluster_name, 0, 30)}-${substr(sha1("${local.region}/${var.cluster_name}"), 0, 6)}")
}
