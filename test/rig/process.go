package rig

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// Process is a child program whose output goes to a log file.
type Process struct {
	LogPath string
	cmd     *exec.Cmd
	exited  chan struct{}
}

// startProcess runs a program with exactly the environment given, so that it never sees the caller's credentials.
func startProcess(logPath, binary string, env, args []string) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	p := &Process{LogPath: logPath, cmd: exec.Command(binary, args...), exited: make(chan struct{})}
	p.cmd.Dir = filepath.Dir(logPath)
	p.cmd.Env = append([]string{"HOME=" + p.cmd.Dir}, env...)
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.SysProcAttr = dieWithParent()
	started := make(chan error)
	go func() {
		// The kernel ties the child's life to the thread that started it.
		runtime.LockOSThread()
		defer close(p.exited)
		err := errors.Join(p.cmd.Start(), log.Close())
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // ExitCode reports the outcome.
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", binary, err)
	}
	return p, nil
}

// Kill ends the process with no chance to clean up, and waits for it.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It fails only when the process has already ended.
	<-p.exited
}

// Stop asks the process to end, as the kubelet would, and kills it if it has not after ten seconds.
func (p *Process) Stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // As in Kill.
	select {
	case <-p.exited:
	case <-time.After(10 * time.Second):
		p.Kill()
	}
}

// ExitCode returns the exit code, and whether the process has ended.
func (p *Process) ExitCode() (int, bool) {
	select {
	case <-p.exited:
		return p.cmd.ProcessState.ExitCode(), true
	default:
		return 0, false
	}
}

// Log returns all that the process has printed.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.LogPath)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// Tail returns the last lines that the process printed.
func (p *Process) Tail(lines int) string {
	all := strings.Split(strings.TrimSpace(p.Log()), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

// Usage is what a process has consumed since it started.
type Usage struct {
	CPUSeconds float64
	PeakMiB    float64
}

// Usage reads the kernel's accounts of a running process. It needs Linux.
func (p *Process) Usage() (Usage, error) {
	proc, err := procfs.NewProc(p.cmd.Process.Pid)
	if err != nil {
		return Usage{}, err
	}
	stat, statErr := proc.Stat()
	status, statusErr := proc.NewStatus()
	return Usage{CPUSeconds: stat.CPUTime(), PeakMiB: float64(status.VmHWM) / (1 << 20)}, errors.Join(statErr, statusErr)
}

var handedOutPorts sync.Map

// freePort picks a loopback port below the range that the kernel gives to outgoing connections,
// which could otherwise take it before the child listens.
func freePort() string {
	for {
		port := strconv.Itoa(20000 + rand.IntN(12000))
		if _, taken := handedOutPorts.LoadOrStore(port, true); taken {
			continue
		}
		if l, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil && l.Close() == nil {
			return port
		}
	}
}
