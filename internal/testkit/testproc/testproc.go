// Package testproc runs other programs beside tests. A server that it starts never
// outlives the test binary, even one that is killed or panics.
package testproc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"searchd/internal/testkit/check"
)

// supervisor runs a server until its own input closes, which happens however the test
// binary ends. It closes its own output, so that the pipe ends when the server does.
const supervisor = `dir=$1; shift; "$@" 2>&1 & exec >/dev/null 2>&1; read -r _; kill -9 $!; wait; rm -rf "$dir"`

const (
	// startTimeout only turns a hang into a failure.
	startTimeout = 2 * time.Minute
	maxLogLines  = 10_000
)

// A Process is a running server.
type Process struct {
	program string
	stop    func() error

	mu    sync.Mutex
	log   []string
	ended bool
}

// Start runs a command in a new folder, which is also its home, and which is removed when
// the process ends. Of this process's variables it gets only PATH, and then env.
func Start(dir string, env []string, command ...string) (*Process, error) {
	cmd := exec.Command("/bin/sh", append([]string{"-c", supervisor, "sh", dir}, command...)...)
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, env...)
	// In a group of its own, the supervisor survives a Ctrl-C, and a server that signals
	// its whole group does not reach the tests.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{program: command[0], stop: sync.OnceValue(func() error { return errors.Join(input.Close(), cmd.Wait()) })}
	go p.collect(output)
	return p, nil
}

func (p *Process) collect(output io.Reader) {
	lines := bufio.NewReader(output)
	for ended := false; !ended; {
		line, err := lines.ReadString('\n')
		ended = err != nil
		p.mu.Lock()
		p.log, p.ended = append(p.log[max(0, len(p.log)-maxLogLines):], line), ended
		p.mu.Unlock()
	}
}

func (p *Process) state() (log string, ended bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Join(p.log, ""), p.ended
}

// Kill ends the server at once, and returns when it and its folder are gone.
func (p *Process) Kill() error { return p.stop() }

// Await returns once ready succeeds. If the server ends or hangs first, Await kills it and
// returns an error with the end of its log.
func (p *Process) Await(ready func() error) error {
	var notReady error
	_ = check.Poll(startTimeout, func() error { // Its error is notReady.
		_, ended := p.state()
		notReady = ready()
		if ended {
			return nil
		}
		return notReady
	})
	if notReady == nil {
		return nil
	}
	log, _ := p.state()
	return errors.Join(fmt.Errorf("%s did not start: %w\n%s", p.program, notReady, log[max(0, len(log)-4000):]), p.Kill())
}

// AwaitLog is like Await, but waits for the server's output to match a pattern. It
// returns the pattern's last group, or the whole match if there is none.
func (p *Process) AwaitLog(pattern string) (found string, err error) {
	wanted := regexp.MustCompile(pattern)
	err = p.Await(func() error {
		log, _ := p.state()
		groups := wanted.FindStringSubmatch(log)
		if groups == nil {
			return fmt.Errorf("its log lacks %q", pattern)
		}
		found = groups[len(groups)-1]
		return nil
	})
	return found, err
}
