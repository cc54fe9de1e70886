package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	pollInterval = 250 * time.Millisecond
	// patience only turns a hang into a failure.
	patience = time.Hour
)

// A scopeStatus is the part of the status that both sides give.
type scopeStatus struct {
	Chunks   int `json:"chunks"`
	Segments int `json:"segments"`
	Erasure  struct {
		Pending bool      `json:"pending"`
		DueAt   time.Time `json:"due_at"`
	} `json:"erasure"`
}

func decodeInto(value any) func([]byte) error {
	return func(answer []byte) error { return json.Unmarshal(answer, value) }
}

func (s *server) status() (status scopeStatus, err error) {
	_, err = s.send(http.MethodGet, "/v1/default/status", nil, decodeInto(&status))
	return status, err
}

// settle waits until the store's files have been the same, and the server nearly idle, for four
// seconds. It returns when that quiet began.
func (s *server) settle() (time.Time, error) {
	// Ticks are hundredths of a second, so this is a twentieth of a core.
	const quiet, idleTicks = 4 * time.Second, 20
	var (
		since      time.Time
		ticksSince int64
		filesSince map[string]int64
	)
	for start := time.Now(); time.Since(start) < patience; time.Sleep(pollInterval) {
		var health struct {
			Busy bool `json:"busy"`
		}
		_, healthErr := s.send(http.MethodGet, "/healthz", nil, decodeInto(&health))
		files, filesErr := objectsOf(s.cmd.Dir)
		ticks, err := s.processorTicks()
		if err := errors.Join(healthErr, filesErr, err); err != nil {
			return since, err
		}
		// A server that waits for the sync of a large file looks idle. With a bucket there is no such folder.
		unfinished, _ := os.ReadDir(filepath.Join(s.cmd.Dir, "data", ".unfinished"))
		if since.IsZero() || health.Busy || len(unfinished) > 0 || ticks-ticksSince > idleTicks || !maps.Equal(files, filesSince) {
			since, ticksSince, filesSince = time.Now(), ticks, files
		}
		if time.Since(since) >= quiet {
			return since, nil
		}
	}
	return since, fmt.Errorf("the server did not settle in %v", patience)
}

// processorTicks returns the processor time that the process has used.
func (p *process) processorTicks() (int64, error) { return processorTicksOf(p.cmd.Process.Pid) }

func processorTicksOf(pid int) (int64, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	// The times are the 12th and 13th fields after the program's name, which may hold spaces.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	var user, system int64
	_, err = fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	return user + system, err
}

// written returns the bytes that the server has passed to write calls, less its answers. A
// listing would miss short-lived files, and write_bytes counts whole pages.
func (s *server) written() (int64, error) {
	counters, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", s.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(counters), "wchar:")
	var total int64
	_, err = fmt.Sscan(rest, &total)
	return total - s.received.Load(), err
}

// writtenDuring returns the bytes that the server writes while do runs.
func (s *server) writtenDuring(do func() error) (float64, error) {
	before, err := s.written()
	if err != nil {
		return 0, err
	}
	if err := do(); err != nil {
		return 0, err
	}
	after, err := s.written()
	return float64(after - before), err
}

// awaitErasure calls change, and polls the status until that has returned and no erasure is
// pending. It returns the least time that was left to a deadline, which is at most within.
func (s *server) awaitErasure(within time.Duration, change func() error) (slack time.Duration, err error) {
	changed := make(chan error, 1)
	go func() { changed <- change() }()
	slack = within
	for start, changing := time.Now(), true; time.Since(start) < patience; time.Sleep(pollInterval) {
		// The status is read second, so that it covers the last change.
		select {
		case err := <-changed:
			if err != nil {
				return 0, err
			}
			changing = false
		default:
		}
		status, err := s.status()
		switch {
		case err != nil:
			return 0, err
		case !status.Erasure.Pending && !changing:
			return slack, nil
		case status.Erasure.Pending && !status.Erasure.DueAt.IsZero():
			slack = min(slack, time.Until(status.Erasure.DueAt))
		}
	}
	return 0, fmt.Errorf("an erasure was still pending after %v", patience)
}
