// Package moto tests the AWS edge against moto, a model of AWS that this project did not write. Run `make moto`.
package moto
