// Package churn holds the benchmark of a simulated day: how close the bill stays to the least possible while load
// comes and goes, and whether davit comes to rest afterwards.
package churn
