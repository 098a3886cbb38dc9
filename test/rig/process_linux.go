package rig

import "syscall"

// dieWithParent has the kernel end a child even when the test binary is killed or times out.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
