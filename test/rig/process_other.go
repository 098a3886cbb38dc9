//go:build !linux

package rig

import "syscall"

// dieWithParent has no equal outside Linux, where children end by Close or with the terminal's interrupt.
func dieWithParent() *syscall.SysProcAttr { return nil }
