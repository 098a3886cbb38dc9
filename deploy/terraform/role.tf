locals {
  issuer = var.irsa == null ? "" : split(":oidc-provider/", var.irsa.provider_arn)[1]

  irsa_trust = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = var.irsa == null ? "" : var.irsa.provider_arn }
      Condition = {
        StringEquals = {
          "${local.issuer}:aud" = "sts.amazonaws.com"
          "${local.issuer}:sub" = "system:serviceaccount:${var.namespace}:${var.service_account}"
        }
      }
    }]
  })

  pod_identity_trust = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = ["sts:AssumeRole", "sts:TagSession"]
      Principal = { Service = "pods.eks.amazonaws.com" }
      Condition = {
        StringEquals = {
          "aws:RequestTag/eks-cluster-arn"            = "arn:${local.partition}:eks:${local.region}:${local.account}:cluster/${var.cluster_name}"
          "aws:RequestTag/kubernetes-namespace"       = var.namespace
          "aws:RequestTag/kubernetes-service-account" = var.service_account
        }
      }
    }]
  })

  policy = templatefile("${path.module}/policy.json.tftpl", {
    partition = local.partition
    region    = local.region
    account   = local.account
    cluster   = var.cluster_name
    queue     = local.name
  })
}

resource "aws_iam_role" "davit" {
  name               = local.name
  assume_role_policy = var.irsa == null ? local.pod_identity_trust : local.irsa_trust
  tags               = var.tags
}

resource "aws_iam_role_policy" "davit" {
  name   = "davit"
  role   = aws_iam_role.davit.id
  policy = coalesce(var.policy_json, local.policy)
}

resource "aws_eks_pod_identity_association" "davit" {
  count = var.irsa == null ? 1 : 0

  cluster_name    = var.cluster_name
  namespace       = var.namespace
  service_account = var.service_account
  role_arn        = aws_iam_role.davit.arn
  tags            = var.tags
}
