# EC2's events name no cluster, so the queue gets those of the whole account and region. davit deletes what it reads:
# each cluster needs a queue of its own.
resource "aws_sqs_queue" "interruptions" {
  name                      = local.name
  message_retention_seconds = 3600
  sqs_managed_sse_enabled   = true
  tags                      = var.tags
}

resource "aws_cloudwatch_event_rule" "interruptions" {
  for_each = { for name, pattern in jsondecode(file("${path.module}/rules.json")) : name => jsonencode(pattern) }

  name          = "${local.name}-${each.key}"
  event_pattern = each.value
  tags          = var.tags
}

resource "aws_cloudwatch_event_target" "interruptions" {
  for_each = aws_cloudwatch_event_rule.interruptions

  rule = each.value.name
  arn  = aws_sqs_queue.interruptions.arn
}

# A message makes davit drain a node, so the policy admits only these rules.
resource "aws_sqs_queue_policy" "interruptions" {
  queue_url = aws_sqs_queue.interruptions.url

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sqs:SendMessage"
      Principal = { Service = "events.amazonaws.com" }
      Resource  = aws_sqs_queue.interruptions.arn
      Condition = { ArnEquals = { "aws:SourceArn" = [for rule in aws_cloudwatch_event_rule.interruptions : rule.arn] } }
    }]
  })
}
