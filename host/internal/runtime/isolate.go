package runtime

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"time"

	"searchd/internal/limits"
)

// wazero cannot be stopped inside a function, and a small one can take it hours or
// gigabytes. So a module that is not built in is validated, guarded and compiled by a
// child process, which is this same executable:
//
//  1. The child sends childFlag back, before it has seen the module. So no module can
//     make it seem that there is no child to be had.
//  2. The parent sends a job, and keeps the pipe open. The child ends when that closes.
//  3. The child sends a reply, having left the machine code in the job's cache.
const (
	childFlag = "--compile-searchd-plugin-v1"
	// replyDescriptor is not standard output, to which another package's init may print.
	replyDescriptor = 3
	// childStartWait is for a program whose other packages never finish starting.
	childStartWait = time.Minute
)

// errNoChild says that this program cannot run itself as the child.
var errNoChild = errors.New("cannot start a process to compile in")

// A job is what the child is asked to compile, and within what.
type job struct {
	Name, Source, CacheDir   string
	Wasm                     []byte
	GuestMemory, MemoryLimit int64
	TimeLimit                time.Duration
}

// A reply has either the guarded module or why there is none.
type reply struct {
	Guarded []byte
	Failure string
}

func (p *Plugin) newJob(cacheDir string, wasm []byte) *job {
	wholeMiB := int64(len(wasm)) >> 20 << 20
	return &job{
		Name: p.Name, Source: p.Module.source, CacheDir: cacheDir, Wasm: wasm, GuestMemory: p.Memory,
		MemoryLimit: max(p.Memory, limits.CompileMemory) + wholeMiB*limits.CompileMemoryPerByte,
		TimeLimit:   max(p.Timeout, limits.CompileTime) * raceSlowdown,
	}
}

// runInChild returns the guarded module. The child has gone when it returns, which is at
// once if ctx ends.
func (j *job) runInChild(ctx context.Context) ([]byte, error) {
	path, err := ownExecutable()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoChild, err)
	}
	replies, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	running, kill := context.WithCancel(ctx)
	defer kill()
	context.AfterFunc(running, func() { _ = replies.Close() })

	var printed bytes.Buffer
	child := exec.CommandContext(running, path, childFlag)
	child.Args[0], child.ExtraFiles, child.Stderr, child.WaitDelay = "searchd-compiler", []*os.File{childEnd}, &printed, time.Second
	jobs, err := child.StdinPipe()
	if err == nil {
		err = child.Start()
	}
	_ = childEnd.Close()
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", errNoChild, err))
	}

	var greeting string
	var r reply
	decoder, giveUp := gob.NewDecoder(replies), time.AfterFunc(childStartWait, kill)
	err = decoder.Decode(&greeting)
	giveUp.Stop()
	if err == nil {
		err = gob.NewEncoder(jobs).Encode(j)
	}
	if err == nil {
		err = decoder.Decode(&r)
	}
	kill()
	exit := child.Wait()

	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case greeting != childFlag:
		return nil, fmt.Errorf("%w: %v", errNoChild, cmp.Or(exit, err))
	case err != nil:
		return nil, fmt.Errorf("the process that was compiling %s ended early: %s", j.Source, cmp.Or(firstLine(printed.String()), child.ProcessState.String()))
	case r.Failure != "":
		return nil, errors.New(r.Failure)
	}
	return r.Guarded, nil
}

func ownExecutable() (string, error) {
	if build, ok := debug.ReadBuildInfo(); ok && slices.ContainsFunc(build.Settings, isLibraryMode) {
		return "", errors.New("this is a library inside another language's program")
	}
	// Linux keeps this one, even once an upgrade has replaced the file.
	const running = "/proc/self/exe"
	if _, err := os.Stat(running); err == nil {
		return running, nil
	}
	return os.Executable()
}

func isLibraryMode(s debug.BuildSetting) bool {
	return s.Key == "-buildmode" && (s.Value == "c-shared" || s.Value == "c-archive")
}
