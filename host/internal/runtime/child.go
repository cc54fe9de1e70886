package runtime

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	goruntime "runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"searchd/internal/limits"
)

// This file is the child's side of isolate.go.

const (
	// childWorkers bounds the functions that are compiled at once, so that the memory
	// that a module needs does not grow with the machine's cores.
	childWorkers = 4
	watchEvery   = 5 * time.Millisecond
)

// Any program that has this package can be the child, since this runs before its main.
func init() {
	if len(os.Args) == 2 && os.Args[1] == childFlag {
		serveJob(os.Stdin, os.NewFile(replyDescriptor, "replies"))
		// os.Exit would run the hooks of a build for tests, which pause or complain.
		syscall.Exit(0)
	}
}

func serveJob(jobs io.Reader, replies io.Writer) {
	// These reach a whole group of processes, and what they mean is for the parent to say.
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	// Linux then ends this process first if memory runs out. Others have no such file.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)

	// A failure to read or write means that the parent has gone, so nobody can be told.
	var j job
	encoder := gob.NewEncoder(replies)
	if encoder.Encode(childFlag) != nil || gob.NewDecoder(jobs).Decode(&j) != nil {
		return
	}
	goruntime.GOMAXPROCS(min(goruntime.GOMAXPROCS(0), childWorkers))
	// Garbage is collected before it can count against the limit.
	debug.SetMemoryLimit(j.MemoryLimit / 4 * 3)

	ended := make(chan reply, 3)
	go func() { ended <- j.compile() }()
	go func() { ended <- reply{Failure: j.awaitLimit()} }()
	go func() {
		_, _ = io.Copy(io.Discard, jobs)
		ended <- reply{Failure: "its parent has gone"}
	}()
	_ = encoder.Encode(<-ended)
}

// compile guards the module, and leaves its machine code in the cache.
func (j *job) compile() reply {
	p := &Plugin{Config: Config{Name: j.Name, Module: &Module{source: j.Source}, Memory: j.GuestMemory, Logger: slog.New(slog.DiscardHandler)}}
	guarded, err := p.guard(j.Wasm)
	if err == nil {
		_, err = p.compileCached(context.Background(), j.CacheDir, guarded)
	}
	if err != nil {
		return reply{Failure: err.Error()}
	}
	return reply{Guarded: guarded}
}

// awaitLimit returns once the process has passed a limit, and says which. It counts the
// processor's time and not the clock's, so that a busy machine refuses no module.
func (j *job) awaitLimit() string {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for ; ; time.Sleep(watchEvery) {
		metrics.Read(memory)
		if int64(memory[0].Value.Uint64()-memory[1].Value.Uint64()) > j.MemoryLimit {
			return fmt.Sprintf("compiling %s takes more than the limit of %s of memory: split its largest functions, or raise plugins.%s.memory past %s",
				j.Source, FormatSize(j.MemoryLimit), j.Name, FormatSize(max(j.GuestMemory, limits.CompileMemory)))
		}
		if processorTime() > j.TimeLimit {
			return fmt.Sprintf("compiling %s takes more than the limit of %v of processor time: split its largest functions, or raise plugins.%s.timeout past that",
				j.Source, j.TimeLimit, j.Name)
		}
	}
}
