output "role_arn" {
  description = "With IRSA, the value of the service account's annotation eks.amazonaws.com/role-arn."
  value       = aws_iam_role.davit.arn
}

output "interruption_queue" {
  description = "The value of --interruption-queue."
  value       = aws_sqs_queue.interruptions.name
}
